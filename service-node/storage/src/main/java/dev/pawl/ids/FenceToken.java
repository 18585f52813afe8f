package dev.pawl.ids;

/** Given to each dispatch. They only grow, so a target that has seen one can refuse all earlier attempts. */
public record FenceToken(long value) implements Comparable<FenceToken> {

    @Override
    public int compareTo(FenceToken other) {
        return Long.compare(value, other.value);
    }

    @Override
    public String toString() {
        return Long.toString(value);
    }

    public boolean isAfter(FenceToken other) {
        return value > other.value;
    }
}
