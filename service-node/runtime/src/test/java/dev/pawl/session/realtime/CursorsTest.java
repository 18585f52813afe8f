package dev.pawl.session.realtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.spi.capture.LogPosition;
import dev.pawl.wire.RestartToken;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CursorsTest {
    private static final List<String> TABLES = List.of("a", "b");
    private static final int MARK = -1;

    @Test
    void sinksThatCommitAndCrashAnywhereEachGetEveryChangeOnceAndInOrder() {
        for (int seed = 0; seed < 500; seed++) {
            Random random = new Random(seed);
            // Each entry is a mark, whose place is its index, or a change to a table.
            int[] log = random.ints(60, MARK, TABLES.size()).toArray();
            log[0] = MARK;
            RestartToken start =
                    RestartToken.newBuilder().setPosition("log.1:0").build();
            List<Map<String, RestartToken>> tokens =
                    new ArrayList<>(List.of(Map.of("a", start, "b", start), Map.of("a", start, "b", start)));
            List<List<Integer>> held = List.of(new ArrayList<>(), new ArrayList<>());

            for (int crashes = 6; crashes >= 0; crashes--) {
                attempt(log, crashes == 0 ? log.length : random.nextInt(log.length), tokens, held, random);
            }

            List<Integer> changes = IntStream.range(0, log.length)
                    .filter(at -> log[at] != MARK)
                    .boxed()
                    .toList();
            assertThat(held).as("seed " + seed).containsExactly(changes, changes);
        }
    }

    private static void attempt(
            int[] log, int end, List<Map<String, RestartToken>> tokens, List<List<Integer>> held, Random random) {
        Cursors cursors = new Cursors(TABLES, tokens);
        List<List<Integer>> pending = List.of(new ArrayList<>(), new ArrayList<>());
        for (int at = (int) cursors.mark().offset(); at < end; at++) {
            if (log[at] == MARK) {
                cursors.moveTo(new LogPosition("log.1", at));
            } else {
                for (int sink = 0; sink < 2; sink++) {
                    if (cursors.wanted(sink).get(log[at])) {
                        pending.get(sink).add(at);
                    }
                }
                cursors.count(log[at]);
            }
            if (cursors.canOpen()) {
                cursors.open();
            }
            for (int sink = 0; sink < 2; sink++) {
                if (random.nextInt(8) == 0 || at == log.length - 1) {
                    held.get(sink).addAll(pending.get(sink));
                    pending.get(sink).clear();
                    tokens.set(sink, cursors.tokens(sink));
                }
            }
        }
    }
}
