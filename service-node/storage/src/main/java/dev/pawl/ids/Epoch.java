package dev.pawl.ids;

/** The number of one master's time in office. The next master claims the next one. */
public record Epoch(long value) implements Comparable<Epoch> {
    public Epoch next() {
        return new Epoch(value + 1);
    }

    @Override
    public int compareTo(Epoch other) {
        return Long.compare(value, other.value);
    }

    @Override
    public String toString() {
        return Long.toString(value);
    }
}
