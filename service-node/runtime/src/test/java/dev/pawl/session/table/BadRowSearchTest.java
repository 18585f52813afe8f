package dev.pawl.session.table;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BadRowSearchTest {
    @Test
    void takesEveryGoodRowOnceInOrderAndCostsInProportionToTheBadOnes() {
        for (int seed = 0; seed < 200; seed++) {
            Random random = new Random(seed);
            int rows = random.nextInt(20_000);
            int rarity = 1 << random.nextInt(14);
            BitSet bad = new BitSet();
            IntStream.range(0, rows).filter(row -> random.nextInt(rarity) == 0).forEach(bad::set);
            List<Integer> settled = new ArrayList<>();
            BitSet refused = new BitSet();
            long[] trialsAndRows = new long[2];

            BadRowSearch.run(
                    rows,
                    (from, to) -> {
                        trialsAndRows[0]++;
                        trialsAndRows[1] += to - from;
                        if (!bad.get(from, to).isEmpty()) {
                            return "bad";
                        }
                        IntStream.range(from, to).forEach(settled::add);
                        return null;
                    },
                    (reason, row) -> {
                        settled.add(row);
                        refused.set(row);
                    });

            assertThat(settled).isEqualTo(IntStream.range(0, rows).boxed().toList());
            assertThat(refused).isEqualTo(bad);
            assertThat(trialsAndRows[0])
                    .as("trials of seed %d", seed)
                    .isLessThanOrEqualTo(30 + bad.cardinality() * (6L + 2 * Integer.numberOfTrailingZeros(rarity)));
            assertThat(trialsAndRows[1]).as("rows sent of seed %d", seed).isLessThanOrEqualTo(7L * rows);
        }
    }
}
