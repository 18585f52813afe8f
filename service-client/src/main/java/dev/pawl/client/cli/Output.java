package dev.pawl.client.cli;

import com.google.protobuf.Message;
import dev.pawl.client.Json;
import java.util.function.Supplier;
import picocli.CommandLine.Option;

/** The option {@code --json}. */
public final class Output {
    @Option(names = "--json", order = 90, description = "Print one JSON value in place of text.")
    private boolean json;

    public boolean isJson() {
        return json;
    }

    /** Prints the message as JSON, or else the text. */
    public void print(Message message, Supplier<String> text) {
        System.out.println(json ? Json.indented(message) : text.get().stripTrailing());
    }

    /** A remark for a person, kept out of what a script reads. */
    public void note(String text) {
        System.err.println(text);
    }

    boolean isLive() {
        return !json && System.console() != null && !"dumb".equals(System.getenv("TERM"));
    }
}
