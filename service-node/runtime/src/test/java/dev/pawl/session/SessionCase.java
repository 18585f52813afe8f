package dev.pawl.session;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;

/**
 * A random session. It runs twice: plainly, from one CSV file, and then from its source and with its differences.
 *
 * @param seed of its rows and of the numbers in its differences
 */
record SessionCase(
        long seed,
        int rows,
        SaleMapping mapping,
        Sink sink,
        Mode mode,
        SaleSource source,
        Set<Difference> differences) {
    /** On each side of the sizes at which Pawl takes another path: staging, batches, early load, parallel reading. */
    private static final List<Integer> ROWS = List.of(0, 1, 2, 9, 40, 199, 200, 201, 700, 8191, 8192, 8193, 16_385);

    private static final int MANY_ROWS = 110_000;

    enum Sink {
        CSV,
        JSON_LINES,
        SQLITE,
        POSTGRESQL,
        MARIADB;

        boolean isFile() {
            return this == CSV || this == JSON_LINES;
        }
    }

    /** What becomes of the rows that the target had. A file is appended to in all but the first. */
    enum Mode {
        REPLACE,
        ADD,
        NUMBER,
        UPSERT,
        UPSERT_WITHOUT_INDEX
    }

    /** None may change the result. */
    enum Difference {
        SEVERAL_FILES,
        PARTITIONS,
        PARTITIONS_BY_KEY,
        SMALL_COMMITS,
        UNUSED_SOURCE,
        SECOND_TARGET,
        CHECK,
        /** A lookup is in a large table, of which the session asks for a part. */
        LARGE_LOOKUP,
        /** The partition key of a database source is updated while it is read. */
        MOVING_KEYS,
        /** It is stopped after its first commit, and recovered. */
        STOPPED,
        /** Another workflow loads the same target in the same way: meanwhile, or while this one is stopped. */
        NEIGHBOUR
    }

    static SessionCase of(Random random) {
        Set<Difference> differences = EnumSet.noneOf(Difference.class);
        for (Difference difference : Difference.values()) {
            if (random.nextInt(3) == 0) {
                differences.add(difference);
            }
        }
        SaleMapping mapping = pick(random, SaleMapping.values());
        while (differences.contains(Difference.NEIGHBOUR) && !mapping.keepsOrder()) {
            mapping = pick(random, SaleMapping.values());
        }
        return new SessionCase(
                random.nextLong(),
                random.nextInt(150) == 0 ? MANY_ROWS : ROWS.get(random.nextInt(ROWS.size())),
                mapping,
                pick(random, Sink.values()),
                pick(random, Mode.values()),
                pick(random, SaleSource.values()),
                differences);
    }

    boolean has(Difference difference) {
        return differences.contains(difference);
    }

    SessionCase plain() {
        return new SessionCase(seed, rows, mapping, sink, mode, SaleSource.CSV, Set.of());
    }

    List<SessionCase> simpler() {
        List<SessionCase> cases = new ArrayList<>();
        for (Difference dropped : differences) {
            Set<Difference> fewer = EnumSet.copyOf(differences);
            fewer.remove(dropped);
            cases.add(new SessionCase(seed, rows, mapping, sink, mode, source, fewer));
        }
        ROWS.stream()
                .filter(fewer -> fewer < rows)
                .forEach(fewer -> cases.add(new SessionCase(seed, fewer, mapping, sink, mode, source, differences)));
        cases.add(new SessionCase(seed, rows, SaleMapping.COPY, sink, mode, source, differences));
        cases.add(new SessionCase(seed, rows, mapping, sink, Mode.REPLACE, source, differences));
        cases.add(new SessionCase(seed, rows, mapping, sink, mode, SaleSource.CSV, differences));
        cases.removeIf(this::equals);
        return cases;
    }

    private static <T> T pick(Random random, T[] choices) {
        return choices[random.nextInt(choices.length)];
    }
}
