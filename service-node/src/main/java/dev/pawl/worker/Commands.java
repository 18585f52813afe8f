package dev.pawl.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pawl.v1.Status;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

/** Runs shell commands. */
final class Commands {
    /**
     * Holds the command back until the watchdog knows it. This is on the command's first line and in its shell, so it
     * costs no process, and the shell's messages have the user's line numbers.
     */
    private static final String GATE =
            "read PAWL_GATE || exit 125; exec </dev/null; cd \"$PAWL_WORK_DIR\" || exit 125; unset PAWL_GATE OLDPWD; ";

    /** Takes over the reading of a pipe when its own input ends, as it does with the node. */
    private static final String DRAIN = "exec 3<\"$1\"; read end; exec cat <&3 >/dev/null";

    // What a shell gives for SIGKILL.
    private static final int KILLED = 137;
    // Linux takes 128 KiB in one argument or variable.
    private static final int LIMIT_BYTES = 127 << 10;
    private static final int EXIT_POLL_MILLIS = 50;
    // The most that a command can have left in its pipe.
    private static final int PIPE_BYTES = 1 << 20;

    private final String node;
    private final Map<String, String> inherited = new HashMap<>();
    private final OsUsers users;
    private final Executor threads;

    Commands(WorkerSettings settings, String node, Executor threads) throws IOException {
        this.node = node;
        this.users = new OsUsers(settings.osUsers(), node);
        this.threads = threads;
        settings.environment().forEach((name, value) -> {
            if (settings.commandEnvironment().stream().anyMatch(allowed -> matches(allowed, name))) {
                inherited.put(name, value);
            }
        });
    }

    private static boolean matches(String allowed, String name) {
        return allowed.endsWith("*")
                ? name.startsWith(allowed.substring(0, allowed.length() - 1))
                : name.equals(allowed);
    }

    Result run(Attempt attempt, Lease lease, AttemptLog log) throws IOException {
        Dispatch dispatch = attempt.dispatch();
        Child child = start(dispatch, lease);
        log.holdBack();
        log.note("Starting on node " + node + ": " + dispatch.getWork().getCommand());
        CompletableFuture<Void> killed = attempt.killing().thenRunAsync(() -> lease.kill(child), threads);
        try (Pipe.Output gate = child.input()) {
            if (!attempt.killing().isDone()) {
                gate.write('\n');
            }
        } catch (IOException e) {
            // The shell has refused the command's syntax, and says so in its output.
        }
        Tail tail = new Tail();
        boolean outputEnded = copyOutputUntilExit(child, log, tail);
        int code = child.awaitExitCode();
        // The exit code of what was told to die, by the master or by the end of the lease, says nothing of its work.
        boolean aborted = attempt.killing().isDone();
        boolean lapsed = !lease.holds();
        if (aborted) {
            killed.join();
        } else if (code != 0 || lapsed) {
            // What a failed command left behind must not run beside its retry.
            lease.kill(child);
        }
        lease.release(child);
        if (outputEnded || aborted || lapsed) {
            child.output().close();
        } else {
            threads.execute(() -> copyOutputOfLeftovers(child, log));
        }
        if (aborted || lapsed) {
            log.note(aborted ? "The command was killed" : "The command was killed: the node's lease has run out");
            return attempt.result(aborted ? Status.ABORTED : Status.TERMINATED, "")
                    .setErrorCode(KILLED)
                    .build();
        }
        String exit = child.describeExit();
        log.note("The command " + exit);
        return code == 0
                ? attempt.result(Status.SUCCEEDED, "").build()
                : attempt.result(Status.FAILED, tail.after("the command " + exit))
                        .setErrorCode(code)
                        .build();
    }

    private Child start(Dispatch dispatch, Lease lease) throws IOException {
        if (!Files.isDirectory(Path.of(dispatch.getWorkDir()))) {
            throw new IOException("the work directory " + dispatch.getWorkDir() + " does not exist on node " + node
                    + "; mount it there, or deploy with another --work-dir");
        }
        checkSize("the command", dispatch.getWork().getCommand());
        OsUsers.Launch launch = users.launch(dispatch.getOsUser());
        List<String> command = new ArrayList<>(launch.prefix());
        command.addAll(List.of("/bin/sh", "-c", GATE + dispatch.getWork().getCommand()));
        return lease.start(command, environment(dispatch, launch), Child.Errors.WITH_OUTPUT);
    }

    private Map<String, String> environment(Dispatch dispatch, OsUsers.Launch launch) throws IOException {
        Map<String, String> environment = new HashMap<>(inherited);
        environment.putAll(launch.environment());
        for (Binding binding : Stream.concat(dispatch.getBindingsList().stream(), dispatch.getBuiltInsList().stream())
                .toList()) {
            checkSize("the value of " + binding.getName(), binding.getText());
            launch.checkVariable(binding.getName());
            // NULL is empty, and not unset: a script under `set -u` should not fail on it.
            environment.put(binding.getName(), binding.getText());
        }
        environment.put("PAWL_RUN_ID", Long.toString(dispatch.getRunId()));
        environment.put("PAWL_FOLDER", dispatch.getFolder());
        environment.put("PAWL_WORKFLOW", dispatch.getWorkflow());
        environment.put("PAWL_TASK", dispatch.getTask());
        environment.put("PAWL_ATTEMPT", Integer.toString(dispatch.getAttempt()));
        environment.put("PAWL_NODE", node);
        environment.put("PAWL_WORK_DIR", dispatch.getWorkDir());
        return environment;
    }

    private static void checkSize(String what, String text) throws IOException {
        if (text.length() > LIMIT_BYTES / 3 && text.getBytes(UTF_8).length > LIMIT_BYTES) {
            throw new IOException(what + " is longer than the 127 KiB that a shell can be given; put it in a file");
        }
    }

    /** Returns whether the output has ended. It has not if something that the command started still holds it open. */
    private static boolean copyOutputUntilExit(Child child, AttemptLog log, Tail tail) throws IOException {
        byte[] buffer = new byte[8192];
        for (long readAfterExit = 0; readAfterExit < PIPE_BYTES; ) {
            boolean exited = child.hasExited();
            if (child.output().awaitReadable(exited ? 0 : EXIT_POLL_MILLIS)) {
                int count = child.output().read(buffer);
                if (count < 0) {
                    return true;
                }
                log.append(buffer, count);
                tail.add(buffer, count);
                readAfterExit += exited ? count : 0;
            } else if (exited) {
                break;
            } else {
                log.letThrough();
            }
        }
        return false;
    }

    /** A server that a successful command started would hang once its pipe was full, if nobody read. */
    private static void copyOutputOfLeftovers(Child child, AttemptLog log) {
        byte[] buffer = new byte[8192];
        try (Pipe.Input output = child.output()) {
            Child heir =
                    Child.start(List.of("/bin/sh", "-c", DRAIN, "sh", output.path()), Map.of(), Child.Errors.APART);
            heir.output().close();
            heir.errors().close();
            try {
                for (int count = output.read(buffer); count > 0; count = output.read(buffer)) {
                    log.append(buffer, count);
                }
            } finally {
                heir.input().close();
                heir.awaitExitCode();
            }
        } catch (IOException e) {
            log.note(e.toString());
        }
    }
}
