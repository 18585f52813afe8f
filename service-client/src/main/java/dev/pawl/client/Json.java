package dev.pawl.client;

import com.google.gson.JsonObject;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageOrBuilder;
import com.google.protobuf.util.JsonFormat;

/** The one JSON form of the API's messages, for {@code --json} and HTTP. Empty and zero fields are written too. */
public final class Json {
    private static final JsonFormat.Printer PRINTER = JsonFormat.printer().alwaysPrintFieldsWithNoPresence();

    private Json() {}

    public static String indented(MessageOrBuilder message) {
        return print(PRINTER, message);
    }

    public static String compact(MessageOrBuilder message) {
        return print(PRINTER.omittingInsignificantWhitespace(), message);
    }

    /** {@code reason} is the name of a {@code Reason}, or UNAVAILABLE. */
    public static String error(String reason, String message) {
        JsonObject error = new JsonObject();
        error.addProperty("reason", reason);
        error.addProperty("error", message);
        return error.toString();
    }

    private static String print(JsonFormat.Printer printer, MessageOrBuilder message) {
        try {
            return printer.print(message);
        } catch (InvalidProtocolBufferException e) {
            throw new IllegalStateException("only a message with an Any field can fail to print", e);
        }
    }
}
