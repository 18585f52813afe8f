package dev.pawl.benchmark;

import java.util.Arrays;

/** Times an action several times over. */
final class Rounds {
    private Rounds() {}

    static void print(String what, int rounds, Runnable action) {
        double[] millis = new double[rounds];
        for (int round = 0; round < rounds; round++) {
            long start = System.nanoTime();
            action.run();
            millis[round] = (System.nanoTime() - start) / 1e6;
        }
        double first = millis[0];
        Arrays.sort(millis);
        System.out.printf("%s: median of %d, %.2f ms; the first %.0f ms%n", what, rounds, millis[rounds / 2], first);
    }
}
