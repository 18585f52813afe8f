package dev.pawl.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The processor seconds that the whole machine has used so far, and a node's part of them, with its runners'. */
record ProcessorTime(double machine, double node) {
    private static final double TICKS_A_SECOND = 100;

    static ProcessorTime of(ProcessHandle node) throws IOException {
        String[] ticks = Files.readAllLines(Path.of("/proc/stat")).get(0).split("\\s+");
        // User, nice, system, and the two kinds of interrupt.
        long busy = IntStream.of(1, 2, 3, 6, 7)
                .mapToLong(field -> Long.parseLong(ticks[field]))
                .sum();
        long millis = Stream.concat(Stream.of(node), node.descendants())
                .flatMap(process -> process.info().totalCpuDuration().stream())
                .mapToLong(Duration::toMillis)
                .sum();
        return new ProcessorTime(busy / TICKS_A_SECOND, millis / 1e3);
    }

    String since(ProcessorTime before) {
        return "%.1f processor seconds, %.1f of them the node's and its runners'"
                .formatted(machine - before.machine, node - before.node);
    }
}
