package dev.pawl.peers;

import dev.restate.common.function.ThrowingBiFunction;
import dev.restate.sdk.Context;
import dev.restate.sdk.DurableFuture;
import dev.restate.sdk.HandlerRunner;
import dev.restate.sdk.endpoint.Endpoint;
import dev.restate.sdk.endpoint.definition.HandlerDefinition;
import dev.restate.sdk.endpoint.definition.HandlerType;
import dev.restate.sdk.endpoint.definition.ServiceDefinition;
import dev.restate.sdk.endpoint.definition.ServiceType;
import dev.restate.sdk.http.vertx.RestateHttpServer;
import dev.restate.serde.Serde;
import dev.restate.serde.SerdeFactory;
import dev.restate.serde.jackson.JacksonSerdeFactory;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.stream.IntStream;

/** Restate: a server that records each step, and calls this process to make it. */
final class RestatePeer extends Peer {
    private static final SerdeFactory JSON = new JacksonSerdeFactory();

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final String ingress;

    RestatePeer(String ingress, String admin) throws Exception {
        this.ingress = ingress;
        ServiceDefinition service = ServiceDefinition.of(
                "work",
                ServiceType.SERVICE,
                List.of(handler("chain", RestatePeer::inTurn), handler("parallel", RestatePeer::atOnce)));
        int port = RestateHttpServer.fromEndpoint(Endpoint.bind(service))
                .listen(0, "127.0.0.1")
                .toCompletionStage()
                .toCompletableFuture()
                .get()
                .actualPort();
        post(admin + "/deployments", "{\"uri\": \"http://127.0.0.1:" + port + "\"}");
    }

    @Override
    Object chain(int tasks) throws Exception {
        return post(ingress + "/work/chain", Integer.toString(tasks));
    }

    @Override
    Object parallel(int tasks) throws Exception {
        return post(ingress + "/work/parallel", Integer.toString(tasks));
    }

    private static Integer inTurn(Context context, Integer tasks) {
        for (int i = 0; i < tasks; i++) {
            context.run(Integer.class, Peer::spawn);
        }
        return tasks;
    }

    private static Integer atOnce(Context context, Integer tasks) {
        IntStream.range(0, tasks)
                .mapToObj(i -> context.runAsync(Integer.class, Peer::spawn))
                .toList()
                .forEach(DurableFuture::await);
        return tasks;
    }

    private static HandlerDefinition<?, ?> handler(String name, ThrowingBiFunction<Context, Integer, Integer> body) {
        Serde<Integer> number = JSON.create(Integer.class);
        return HandlerDefinition.of(name, HandlerType.SHARED, number, number, HandlerRunner.of(body, JSON, null));
    }

    private String post(String url, String json) throws Exception {
        HttpResponse<String> response = http.send(
                HttpRequest.newBuilder(URI.create(url))
                        .header("content-type", "application/json")
                        .POST(HttpRequest.BodyPublishers.ofString(json))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() >= 300) {
            throw new IOException(url + " answered " + response.statusCode() + ": " + response.body());
        }
        return response.body();
    }
}
