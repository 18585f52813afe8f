package dev.pawl.session.context;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.pawl.access.FileErrors;
import dev.pawl.access.Reach;
import dev.pawl.spi.PasswordSource;
import dev.pawl.spi.SessionException;
import dev.pawl.threads.Threads;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Gets connections' passwords, anew for each use so that a changed one counts. None may reach a log or a message. */
public final class Passwords {
    private static final int LONGEST = 64 << 10;
    private static final Duration COMMAND_LIMIT = Duration.ofSeconds(30);

    private final Path workDirectory;
    private final Reach reach;
    private final Map<String, String> given;
    /** A session opens several connections at once, and a vault may count each question. */
    private final Cache<String, String> printed =
            CacheBuilder.newBuilder().expireAfterWrite(Duration.ofSeconds(10)).build();

    /** @param given variables of the node's environment that this process's own may lack */
    Passwords(Path workDirectory, Reach reach, Map<String, String> given) {
        this.workDirectory = workDirectory;
        this.reach = reach;
        this.given = given;
    }

    /** @param whose starts a message, such as "connections.yaml:3: the password of dwh" */
    @Nullable
    String of(PasswordSource source, String whose) {
        String command = source.command();
        String file = source.file();
        String variable = source.variable();
        if (command != null) {
            return printed.asMap().computeIfAbsent(command, absent -> printedBy(command, whose));
        }
        if (file != null) {
            return read(workDirectory.resolve(file), whose);
        }
        String password = variable == null ? null : given.getOrDefault(variable, System.getenv(variable));
        if (variable != null && password == null) {
            throw failure(whose, "is to be in " + variable + ", which the node's environment lacks");
        }
        return password;
    }

    private String read(Path file, String whose) {
        reach.checkPasswordFile(file);
        try {
            return withoutLineEnd(Files.readString(file));
        } catch (IOException e) {
            throw failure(whose, "cannot be read: " + FileErrors.describe(e));
        }
    }

    private String printedBy(String command, String whose) {
        ProcessBuilder builder = new ProcessBuilder("/bin/sh", "-c", command)
                .directory(workDirectory.toFile())
                .redirectInput(new File("/dev/null"));
        Process process;
        try {
            process = builder.start();
        } catch (IOException e) {
            throw failure(whose, "cannot be asked for: " + FileErrors.describe(e));
        }
        try {
            CompletableFuture<String> output = start(process.getInputStream());
            CompletableFuture<String> errors = start(process.getErrorStream());
            CompletableFuture.allOf(output, errors, process.onExit()).get(COMMAND_LIMIT.toSeconds(), TimeUnit.SECONDS);
            return judge(whose, process.exitValue(), withoutLineEnd(output.join()), errors.join());
        } catch (TimeoutException | ExecutionException | InterruptedException e) {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
            throw failure(whose, "did not come from its password-command within " + COMMAND_LIMIT.toSeconds() + " s");
        }
    }

    private static String judge(String whose, int exitCode, String password, String errors) {
        if (password.length() >= LONGEST) {
            throw failure(whose, "is over 64 KiB, as its password-command prints it");
        }
        if (exitCode != 0 || password.isEmpty()) {
            String said = (password.isEmpty() ? errors : errors.replace(password, "***")).strip();
            throw failure(
                    whose,
                    "did not come: its password-command "
                            + (exitCode == 0 ? "printed nothing" : "exited with code " + exitCode)
                            + (said.isEmpty() ? "" : ": " + said.substring(Math.max(0, said.length() - 500))));
        }
        return password;
    }

    private static CompletableFuture<String> start(InputStream stream) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try (stream) {
                        return new String(stream.readNBytes(LONGEST), UTF_8);
                    } catch (IOException killed) {
                        return "";
                    }
                },
                work -> Threads.named("password-command").newThread(work).start());
    }

    private static String withoutLineEnd(String text) {
        return text.replaceFirst("[\r\n]+$", "");
    }

    private static SessionException failure(String whose, String what) {
        return new SessionException(whose + " " + what);
    }
}
