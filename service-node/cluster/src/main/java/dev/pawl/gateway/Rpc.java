package dev.pawl.gateway;

import com.google.protobuf.Message;
import dev.pawl.v1.PawlGrpc;
import io.grpc.MethodDescriptor;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** One method of the public API, in the general form that the forwarder and the JSON bridge need. */
record Rpc(String name, MethodDescriptor<Message, Message> method, AccessRule rule) {
    private static final Map<String, Rpc> BY_NAME = new LinkedHashMap<>();

    static {
        for (MethodDescriptor<?, ?> typed : PawlGrpc.getServiceDescriptor().getMethods()) {
            @SuppressWarnings("unchecked") // Each method's own marshallers stay with it.
            MethodDescriptor<Message, Message> method = (MethodDescriptor<Message, Message>) typed;
            String name = Objects.requireNonNull(method.getBareMethodName());
            BY_NAME.put(name, new Rpc(name, method, AccessRule.of(name)));
        }
    }

    static Iterable<Rpc> all() {
        return BY_NAME.values();
    }

    static Optional<Rpc> find(String name) {
        return Optional.ofNullable(BY_NAME.get(name));
    }

    static Rpc named(String name) {
        return find(name).orElseThrow();
    }

    Message.Builder newRequest() {
        var marshaller = (MethodDescriptor.PrototypeMarshaller<Message>) method.getRequestMarshaller();
        return Objects.requireNonNull(marshaller.getMessagePrototype()).newBuilderForType();
    }
}
