package dev.pawl.definitions;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.harness.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Input past a stated limit gets a message that names the limit, from a process with little memory and little time. */
class LimitsTest {
    private static final String TASK = "workflow: w\ntasks:\n  t: ";

    @TempDir
    private Path directory;

    private static String lines(int count, String format) {
        return IntStream.range(0, count)
                .mapToObj(i -> format.formatted(i, i + 1))
                .collect(Collectors.joining("\n"));
    }

    private static Arguments folder(String message, Supplier<List<String>> files) {
        return Arguments.of(message, files);
    }

    static Stream<Arguments> folders() {
        return Stream.of(
                folder("64 MiB", () -> List.of("#".repeat(65 << 20))),
                folder("10000 files", () -> Collections.nCopies(10_001, "a: b")),
                folder("limit of 100", () -> List.of("[".repeat(1 << 20))),
                folder("2000000 values", () -> Collections.nCopies(10, "[" + "a,".repeat(1_000_000) + "]")),
                folder(
                        "2000000 values",
                        () -> List.of(TASK + "&t {decision: '" + "1 OR ".repeat(300) + " ".repeat(90_000) + "1'}\n"
                                + lines(50_000, "  t%d: *t"))),
                folder(
                        "2000000 values",
                        () -> List.of(
                                TASK + "{worklet: {use: big}}\n" + lines(50_000, "  t%d: {worklet: {use: big}}"),
                                "worklet: big\ntasks: {t: {command: " + "x".repeat(90_000) + "}}")),
                folder("100000 tasks", () -> List.of(TASK + "{command: a}\n" + lines(100_000, "  t%d: {command: a}"))),
                folder(
                        "2000 parameters",
                        () -> List.of(TASK + "{command: a}\nparameters:\n" + lines(2_001, "  p%d: {}"))),
                folder(
                        "limit of 20",
                        () -> List.of(TASK + "{worklet: {tasks: {t: ".repeat(21) + "{command: a}" + "}}}".repeat(21))),
                folder("limit of 400", () -> List.of(TASK + "{decision: '" + "(".repeat(90_000) + "'}")),
                folder("100000 characters", () -> List.of(TASK + "{decision: '" + "1+".repeat(2_000_000) + "'}")));
    }

    private static Command.Outcome pawl(Object... arguments) {
        Command.Outcome outcome = Command.pawl(arguments)
                .env("PAWL_JAVA_OPTS", "-Xmx400m")
                .within(Duration.ofSeconds(60))
                .run();
        assertThat(outcome.err()).doesNotContain("\tat ");
        return outcome;
    }

    @ParameterizedTest(name = "{index}: {0}")
    @MethodSource("folders")
    void aFolderPastALimitIsRefused(String message, Supplier<List<String>> files) throws IOException {
        int number = 0;
        for (String text : files.get()) {
            Files.writeString(directory.resolve(number++ + ".yaml"), text);
        }

        Command.Outcome outcome = pawl("validate", directory).exited(2);

        assertThat(outcome.out() + outcome.err()).contains(message).hasSizeLessThan(1_000);
    }

    @Test
    void aParameterFilePastItsLimitIsRefused() throws IOException {
        Path workflow =
                Files.writeString(directory.resolve("w.yaml"), "parameter-file: big\n" + TASK + "{command: 'true'}");

        sparse("big", 4L << 30);

        assertThat(pawl("run", workflow).exited(2).err()).contains("MiB");
    }

    @Test
    void anExportPastALimitIsRefusedAndTheOthersAreImported() throws IOException {
        String export = Files.readString(ImportTest.EXPORT);
        Path deep = Files.writeString(directory.resolve("deep"), "<POWERMART>" + "<A>".repeat(1 << 20));
        Path doubling = Files.writeString(
                directory.resolve("doubling"),
                export.replace("id &gt; $$LAST_ID", "GREATEST(".repeat(60) + "id" + ", 1)".repeat(60)));

        assertThat(pawl("import", deep, sparse("huge", 4L << 30), doubling, "--out", directory.resolve("out"))
                        .exited(2)
                        .out())
                .contains("limit of 100", "the limit for this much memory", "limit of 1000000 characters");
        assertThat(directory.resolve("out/sales/wf_orders.yaml")).exists();
    }

    private Path sparse(String name, long size) {
        Command.of("truncate", "-s", size, directory.resolve(name)).run().succeeded();
        return directory.resolve(name);
    }
}
