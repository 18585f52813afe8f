package dev.pawl.harness;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A program run as a user would run it: {@code Command.pawl("validate", folder).run().succeeded().out()}. */
public final class Command {
    /** The top of the checkout. */
    public static final Path CHECKOUT = Stream.iterate(Path.of("").toAbsolutePath(), Path::getParent)
            .filter(directory -> Files.exists(directory.resolve("deploy/bin/pawl")))
            .findFirst()
            .orElseThrow();

    public static final Path PAWL = CHECKOUT.resolve("deploy/bin/pawl");
    public static final Path PMCMD = CHECKOUT.resolve("deploy/bin/pmcmd");

    private final ProcessBuilder builder;
    private Duration timeout = Duration.ofMinutes(2);
    private String input = "";

    /** How a command ended. */
    public record Outcome(List<String> command, int exitCode, String out, String err) {
        public Outcome succeeded() {
            return exited(0);
        }

        public Outcome exited(int expected) {
            assertThat(exitCode)
                    .as("exit code of %s%n%s%n%s", command, out, err)
                    .isEqualTo(expected);
            return this;
        }

        public JsonObject json() {
            return JsonParser.parseString(out).getAsJsonObject();
        }
    }

    /** A command in the background. Closing it kills it, and its descendants. */
    public record Running(List<String> command, Process process, Path outFile, Path errFile, Duration timeout)
            implements AutoCloseable {
        /** What it has printed so far. */
        public String out() {
            return read(outFile);
        }

        public String err() {
            return read(errFile);
        }

        public void signal(String name) {
            Command.signal(name, process.pid());
        }

        public Outcome await() {
            boolean ended = unchecked(() -> process.waitFor(timeout.toMillis(), TimeUnit.MILLISECONDS));
            assertThat(ended)
                    .as("%s ended within %s%n%s%n%s", command, timeout, out(), err())
                    .isTrue();
            return new Outcome(command, process.exitValue(), out(), err());
        }

        @Override
        public void close() {
            List<ProcessHandle> descendants = process.descendants().toList();
            process.destroyForcibly();
            descendants.forEach(ProcessHandle::destroyForcibly);
            process.onExit().join();
            unchecked(() -> Files.deleteIfExists(outFile) & Files.deleteIfExists(errFile));
        }
    }

    private Command(List<String> words) {
        builder = new ProcessBuilder(words);
        builder.environment().remove("PAWL_PROFILE");
    }

    /** Each word is taken as its {@code toString()}; the members of a list count as words. */
    public static Command of(Object... words) {
        return new Command(flatten(List.of(words)).toList());
    }

    private static Stream<String> flatten(Object word) {
        return word instanceof List<?> list ? list.stream().flatMap(Command::flatten) : Stream.of(word.toString());
    }

    public static Command pawl(Object... arguments) {
        return of(PAWL, List.of(arguments));
    }

    public static Command pmcmd(Object... arguments) {
        return of(PMCMD, List.of(arguments));
    }

    /** The arguments of pmcmd that start a workflow and wait, with the password in the variable SECRET. */
    public static List<String> startAndWait(String user, String folder, String workflow) {
        return List.of("startworkflow -sv pawl -d local -u %s -pv SECRET -f %s -wait %s"
                .formatted(user, folder, workflow)
                .split(" "));
    }

    /** Sends a signal, named as {@code kill} names it: KILL, STOP, CONT, TERM, INT. */
    public static void signal(String name, long pid) {
        of("sh", "-c", "kill -" + name + " " + pid).run().succeeded();
    }

    public Command in(Path directory) {
        builder.directory(directory.toFile());
        return this;
    }

    public Command env(String name, Object value) {
        builder.environment().put(name, value.toString());
        return this;
    }

    public Command input(String text) {
        input = text;
        return this;
    }

    /** Two minutes unless set. */
    public Command within(Duration limit) {
        timeout = limit;
        return this;
    }

    public Outcome run() {
        try (Running running = start()) {
            return running.await();
        }
    }

    public Running start() {
        return unchecked(() -> {
            Path in = Files.writeString(Files.createTempFile("pawl-test-", ".in"), input);
            Path out = Files.createTempFile("pawl-test-", ".out");
            Path err = Files.createTempFile("pawl-test-", ".err");
            Process process = builder.redirectInput(in.toFile())
                    .redirectOutput(out.toFile())
                    .redirectError(err.toFile())
                    .start();
            Files.delete(in);
            return new Running(builder.command(), process, out, err, timeout);
        });
    }

    public static String read(Path file) {
        return unchecked(() -> new String(Files.readAllBytes(file), StandardCharsets.UTF_8));
    }

    interface Step {
        void run() throws Exception;
    }

    static void perform(Step step) {
        unchecked(() -> {
            step.run();
            return step;
        });
    }

    public static <T> T unchecked(Callable<T> action) {
        try {
            return action.call();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
