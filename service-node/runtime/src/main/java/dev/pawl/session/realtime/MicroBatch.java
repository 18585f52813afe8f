package dev.pawl.session.realtime;

import dev.pawl.spi.rows.Batch;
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
record MicroBatch(List<Batch> batches, int[] order) {
    /** Rows of one source; the other batches must be empty. */
    static MicroBatch of(List<Batch> batches, int source) {
        int[] order = new int[batches.get(source).size()];
        Arrays.fill(order, source);
        return new MicroBatch(batches, order);
    }

    int size() {
        return order.length;
    }

    MicroBatch slice(int from, int to) {
        int[] starts = counts(0, from);
        int[] lengths = counts(from, to);
        List<Batch> sliced = new ArrayList<>();
        for (int source = 0; source < batches.size(); source++) {
            sliced.add(batches.get(source).slice(starts[source], starts[source] + lengths[source]));
        }
        return new MicroBatch(sliced, Arrays.copyOfRange(order, from, to));
    }

    MicroBatch only(BitSet sources) {
        if (sources.cardinality() == batches.size()) {
            return this;
        }
        List<Batch> kept = IntStream.range(0, batches.size())
                .mapToObj(source -> sources.get(source)
                        ? batches.get(source)
                        : batches.get(source).slice(0, 0))
                .toList();
        return new MicroBatch(kept, Arrays.stream(order).filter(sources::get).toArray());
    }

    private int[] counts(int from, int to) {
        int[] counts = new int[batches.size()];
        for (int row = from; row < to; row++) {
            counts[order[row]]++;
        }
        return counts;
    }
}
