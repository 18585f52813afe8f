package dev.pawl.ids;

/** A run's number. Each is given once in a cluster, and a later run has a higher one. */
public record RunId(long value) implements Comparable<RunId> {

    @Override
    public int compareTo(RunId other) {
        return Long.compare(value, other.value);
    }

    @Override
    public String toString() {
        return Long.toString(value);
    }
}
