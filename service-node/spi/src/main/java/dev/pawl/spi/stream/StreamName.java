package dev.pawl.spi.stream;

/** A queue, or a topic. */
public record StreamName(String name, boolean topic) {
    @Override
    public String toString() {
        return (topic ? "topic " : "queue ") + name;
    }
}
