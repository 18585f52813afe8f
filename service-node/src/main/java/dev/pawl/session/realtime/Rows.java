package dev.pawl.session.realtime;

import dev.pawl.session.rows.Batch;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A micro-batch: rows of the session's real-time sources, with the order in which they came.
 *
 * @param batches one for each source, empty or not
 * @param order the source of each row
 */
record Rows(List<Batch> batches, int[] order) {
    /** Rows of one source; the other batches must be empty. */
    static Rows of(List<Batch> batches, int source) {
        int[] order = new int[batches.get(source).size()];
        Arrays.fill(order, source);
        return new Rows(batches, order);
    }

    int size() {
        return order.length;
    }

    Rows slice(int from, int to) {
        int[] starts = counts(0, from);
        int[] lengths = counts(from, to);
        List<Batch> sliced = new ArrayList<>();
        for (int source = 0; source < batches.size(); source++) {
            sliced.add(batches.get(source).slice(starts[source], starts[source] + lengths[source]));
        }
        return new Rows(sliced, Arrays.copyOfRange(order, from, to));
    }

    Rows only(BitSet sources) {
        if (sources.cardinality() == batches.size()) {
            return this;
        }
        List<Batch> kept = IntStream.range(0, batches.size())
                .mapToObj(source -> sources.get(source)
                        ? batches.get(source)
                        : batches.get(source).slice(0, 0))
                .toList();
        return new Rows(kept, Arrays.stream(order).filter(sources::get).toArray());
    }

    private int[] counts(int from, int to) {
        int[] counts = new int[batches.size()];
        for (int row = from; row < to; row++) {
            counts[order[row]]++;
        }
        return counts;
    }
}
