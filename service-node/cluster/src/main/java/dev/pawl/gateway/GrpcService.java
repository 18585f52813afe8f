package dev.pawl.gateway;

import com.google.protobuf.Message;
import dev.pawl.api.Refusal;
import dev.pawl.client.Wire;
import dev.pawl.v1.PawlGrpc;
import dev.pawl.v1.Reason;
import dev.pawl.wire.Caller;
import io.grpc.BindableService;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerInterceptors;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The public API over gRPC. A caller is known before a byte of the request is read. */
record GrpcService(Api api, Authenticator authenticator, Peers peers, MasterCalls localMaster) {
    ServerServiceDefinition definition() {
        ServerServiceDefinition.Builder service = ServerServiceDefinition.builder(PawlGrpc.getServiceDescriptor());
        for (Rpc rpc : Rpc.all()) {
            service.addMethod(rpc.method(), (call, headers) -> start(rpc, call, headers));
        }
        return service.build();
    }

    /** Closes a service to all but nodes. */
    ServerServiceDefinition forNodesOnly(BindableService service) {
        return ServerInterceptors.intercept(service, new ServerInterceptor() {
            @Override
            public <Q, A> ServerCall.Listener<Q> interceptCall(
                    ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
                return peers.isNode(headers)
                        ? next.startCall(call, headers)
                        : close(call, new Refusal(Reason.UNAUTHENTICATED, "this is for nodes with the cluster secret"));
            }
        });
    }

    private ServerCall.Listener<Message> start(Rpc rpc, ServerCall<Message, Message> call, Metadata headers) {
        Function<Message, CompletableFuture<Message>> handler;
        try {
            handler = Peers.claimsToBeNode(headers) ? forwarded(rpc, headers) : direct(rpc, call, headers);
        } catch (IOException | RuntimeException e) {
            return close(call, e);
        }
        ServerCalls.UnaryMethod<Message, Message> method = (request, reply) -> reply(handler.apply(request), reply);
        return ServerCalls.asyncUnaryCall(method).startCall(call, headers);
    }

    /** Another node has checked the rule, and audits the call. It goes no further, so it cannot circle. */
    private Function<Message, CompletableFuture<Message>> forwarded(Rpc rpc, Metadata headers) {
        Caller caller = peers.isNode(headers) ? headers.get(Forwarder.CALLER) : null;
        if (caller == null) {
            // Not a refusal: the user's credentials may be good, and another node may get through.
            throw Status.UNAUTHENTICATED
                    .withDescription("its cluster secret differs from this node's")
                    .asRuntimeException();
        }
        return request -> localMaster.call(caller, rpc.name(), request);
    }

    private Function<Message, CompletableFuture<Message>> direct(Rpc rpc, ServerCall<?, ?> call, Metadata headers)
            throws IOException {
        var remote =
                (InetSocketAddress) Objects.requireNonNull(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR));
        Principal principal = rpc.rule().scope() == AccessRule.Scope.OPEN
                ? Principal.NOBODY
                : authenticator.byHeader(
                        headers.get(Wire.AUTHORIZATION), remote.getAddress().getHostAddress());
        return request -> api.call(principal, rpc, request);
    }

    private static void reply(CompletableFuture<Message> answer, StreamObserver<Message> reply) {
        ((ServerCallStreamObserver<Message>) reply).setOnCancelHandler(() -> answer.cancel(false));
        answer.whenComplete((message, failure) -> {
            if (failure == null) {
                reply.onNext(message);
                reply.onCompleted();
            } else {
                reply.onError(status(failure));
            }
        });
    }

    private static <Q> ServerCall.Listener<Q> close(ServerCall<Q, ?> call, Exception failure) {
        StatusRuntimeException status = status(failure);
        call.close(status.getStatus(), Objects.requireNonNullElseGet(status.getTrailers(), Metadata::new));
        return new ServerCall.Listener<>() {};
    }

    private static StatusRuntimeException status(Throwable failure) {
        if (failure instanceof StatusRuntimeException ready) {
            return ready;
        }
        return Futures.refusal(failure)
                .map(Wire::encode)
                .orElseGet(() -> Status.UNAVAILABLE
                        .withDescription(Futures.outage(failure))
                        .asRuntimeException());
    }
}
