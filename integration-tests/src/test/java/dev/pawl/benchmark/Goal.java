package dev.pawl.benchmark;

/** Prints a figure beside its target. The benchmark's script gathers these lines, which start with an arrow. */
final class Goal {
    private Goal() {}

    /** For a time that may be so many times another. */
    static void within(String work, double seconds, double times, String other, double otherSeconds) {
        print(
                work,
                "%.2f s, %.2fx %s (%.2f s)".formatted(seconds, seconds / otherSeconds, other, otherSeconds),
                "at most " + times + "x",
                seconds / otherSeconds <= times);
    }

    /** For a speed that must be so many times another. */
    static void ahead(String work, double ratio, double times, String other) {
        print(work, "%.2fx the speed of %s".formatted(ratio, other), "at least " + times + "x", ratio >= times);
    }

    static void under(String work, double figure, double most, String unit) {
        print(work, "%.2f %s".formatted(figure, unit), "at most " + most + " " + unit, figure <= most);
    }

    private static void print(String work, String figure, String target, boolean met) {
        System.out.printf("=> %-56s %-52s %-16s %s%n", work, figure, target, met ? "met" : "MISSED");
    }
}
