package dev.pawl.session;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;

/** Makes random cases of promise 7, and judges each by something other than Pawl. A case prints itself whole. */
interface Generator<C> extends AutoCloseable {
    C make(Random random);

    /** What Pawl did wrong with the case, if anything. */
    Optional<String> fault(C tried) throws Exception;

    /** Cases that are a step simpler, the simplest first. */
    List<C> simpler(C tried);

    /** How the cases so far came out, which shows whether they test anything. */
    String summary();

    /** The first fault among these seeds, with the simplest case that still has one. */
    default Optional<String> search(long from, long to) throws Exception {
        for (long seed = from; seed < to; seed++) {
            // Neighbouring seeds of Random itself start with nearly the same numbers.
            C tried = make(new Random(new SplittableRandom(seed).nextLong()));
            Optional<String> fault = fault(tried);
            if (fault.isPresent()) {
                return Optional.of("seed " + seed + ": " + shrunk(tried, fault.get()));
            }
        }
        return Optional.empty();
    }

    /** The body of a generator's {@code main}, whose arguments are the minutes and the first seed. */
    default void campaign(String... arguments) throws Exception {
        Instant end = Instant.now().plus(Duration.ofSeconds((long) (60 * Double.parseDouble(arguments[0]))));
        long first = arguments.length > 1 ? Long.parseLong(arguments[1]) : 0;
        long seed = first;
        int faults = 0;
        try (Generator<C> generator = this) {
            for (; Instant.now().isBefore(end) && faults < 10; seed++) {
                Optional<String> fault = generator.search(seed, seed + 1);
                fault.ifPresent(System.out::println);
                faults += fault.isPresent() ? 1 : 0;
            }
            System.out.printf("Seeds %d to %d: %d faults. %s%n", first, seed - 1, faults, summary());
        }
        System.exit(faults == 0 ? 0 : 1);
    }

    private String shrunk(C tried, String fault) throws Exception {
        for (C smaller : simpler(tried)) {
            Optional<String> still = fault(smaller);
            if (still.isPresent()) {
                return shrunk(smaller, still.get());
            }
        }
        return fault + "\n" + tried;
    }
}
