package dev.pawl.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Iterables;
import dev.pawl.access.Mask;
import dev.pawl.access.OsUser;
import dev.pawl.v1.Status;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Runs shell commands. */
final class Commands {
    /**
     * Holds the command back until the watchdog knows it. This is on the command's first line and in its shell, so it
     * costs no process, and the shell's messages have the user's line numbers.
     */
    private static final String GATE =
            "read PAWL_GATE || exit 125; exec </dev/null; cd \"$PAWL_WORK_DIR\" || exit 125; unset PAWL_GATE OLDPWD; ";

    /** Takes over the reading of a pipe when its own input ends, as it does with the node. */
    private static final String DRAIN = "read end; exec cat <&3 >/dev/null";
    /** The program that drops the node's rights must not be given a variable such as LD_PRELOAD by a parameter. */
    private static final String IN_TRANSIT = "PAWL_VALUE_";

    private static final Set<String> OWN_VARIABLES = Set.of(
            "PAWL_RUN_DATE",
            "PAWL_FIRE_TIME",
            "PAWL_RUN_ID",
            "PAWL_FOLDER",
            "PAWL_WORKFLOW",
            "PAWL_TASK",
            "PAWL_ATTEMPT",
            "PAWL_NODE",
            "PAWL_WORK_DIR");
    // What a shell gives for SIGKILL.
    private static final int KILLED = 137;
    // Linux takes 128 KiB in one argument or variable.
    private static final int LIMIT_BYTES = 127 << 10;
    private static final int EXIT_POLL_MILLIS = 50;
    // The most that a command can have left in its pipe.
    private static final int PIPE_BYTES = 1 << 20;

    private final String node;
    private final WorkerSettings settings;
    private final Executor threads;

    Commands(WorkerSettings settings, String node, Executor threads) {
        this.node = node;
        this.settings = settings;
        this.threads = threads;
    }

    /** @param dispatch the attempt's, with its values decrypted */
    Result run(RunningAttempt attempt, Dispatch dispatch, Lease lease, AttemptLog log) throws IOException {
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
        Mask.Output shown = log.mask().output();
        boolean outputEnded = copyOutputUntilExit(child, shown, log, tail);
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
            threads.execute(() -> copyOutputOfLeftovers(child, shown, log));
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
        OsUser user = settings.userFiles().users().find(dispatch.getOsUser());
        Map<String, String> environment = environment(dispatch, user);
        StringBuilder script = new StringBuilder(GATE);
        // Pawl's own come under names that no parameter can have.
        Map<String, String> renamed = Map.of("RunDate", "PAWL_RUN_DATE", "FireTime", "PAWL_FIRE_TIME");
        dispatch.getBuiltInsList().stream()
                .filter(each -> renamed.containsKey(each.getName()))
                .forEach(each -> environment.put(renamed.get(each.getName()), each.getText()));
        for (Binding binding : Iterables.concat(
                dispatch.getBindingsList(),
                Iterables.filter(dispatch.getBuiltInsList(), each -> !renamed.containsKey(each.getName())))) {
            String name = binding.getName();
            checkSize("the value of " + name, binding.getText());
            if (OWN_VARIABLES.contains(name)) {
                continue;
            }
            // NULL is empty, and not unset: a script under `set -u` should not fail on it.

            if (user.prefix().isEmpty()) {
                environment.put(name, binding.getText());
            } else {
                environment.put(IN_TRANSIT + name, binding.getText());
                script.append("export %1$s=\"$%2$s%1$s\"; unset %2$s%1$s; ".formatted(name, IN_TRANSIT));
            }
        }
        List<String> command = new ArrayList<>(user.prefix());
        command.addAll(List.of("/bin/sh", "-c", script + dispatch.getWork().getCommand()));
        return lease.start(
                new Child.Launch(command, environment, Child.Errors.WITH_OUTPUT, List.of()),
                user.prefix().isEmpty());
    }

    private Map<String, String> environment(Dispatch dispatch, OsUser user) {
        Map<String, String> environment = settings.environmentFor(user, dispatch.getBounds());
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
    private static boolean copyOutputUntilExit(Child child, Mask.Output shown, AttemptLog log, Tail tail)
            throws IOException {
        byte[] buffer = new byte[8192];
        for (long readAfterExit = 0; readAfterExit < PIPE_BYTES; ) {
            boolean exited = child.hasExited();
            if (child.output().awaitReadable(exited ? 0 : EXIT_POLL_MILLIS)) {
                int count = child.output().read(buffer);
                byte[] bytes = count < 0 ? shown.rest() : shown.next(buffer, count);
                log.append(bytes);
                tail.add(bytes, bytes.length);
                if (count < 0) {
                    return true;
                }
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
    private static void copyOutputOfLeftovers(Child child, Mask.Output shown, AttemptLog log) {
        byte[] buffer = new byte[8192];
        try (Pipe.Input output = child.output()) {
            Child heir = Child.start(
                    new Child.Launch(
                            List.of("/bin/sh", "-c", DRAIN),
                            Map.of(),
                            Child.Errors.APART,
                            List.of(output.descriptor())),
                    0);
            heir.output().close();
            heir.errors().close();
            try {
                for (int count = output.read(buffer); count > 0; count = output.read(buffer)) {
                    log.append(shown.next(buffer, count));
                }
                log.append(shown.rest());
            } finally {
                heir.input().close();
                heir.awaitExitCode();
            }
        } catch (IOException e) {
            log.note(e.toString());
        }
    }
}
