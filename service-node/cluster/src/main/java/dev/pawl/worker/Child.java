package dev.pawl.worker;

import com.sun.jna.Native;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A process that this node started, in a session of its own. One thread at a time waits for it. */
final class Child {
    static final int FIRST_LENT = 3;

    private static final int READ_AND_WRITE_FOR_ALL = 0b110_110_110;
    private static final int RUNNING = -1;
    private static final int SIGNAL_BASE = 128;

    private final int pid;
    private final Pipe.Output input;
    private final Pipe.Input output;
    private final Pipe.Input errors;
    private int status = RUNNING;

    /** Where a child's standard error goes. */
    enum Errors {
        WITH_OUTPUT,
        APART
    }

    private Child(int pid, Pipe.Output input, Pipe.Input output, Pipe.Input errors) {
        this.pid = pid;
        this.input = input;
        this.output = output;
        this.errors = errors;
    }

    /** @param lent descriptors that it gets too, from {@link #FIRST_LENT} on */
    record Launch(List<String> command, Map<String, String> environment, Errors errors, List<Integer> lent) {}

    /** @param mark for {@link Descendants}; 0 for none */
    static Child start(Launch launch, long mark) throws IOException {
        List<int[]> pipes = new ArrayList<>();
        try {
            while (pipes.size() < (launch.errors() == Errors.APART ? 3 : 2)) {
                pipes.add(Posix.pipe());
            }
            int[] in = pipes.get(0);
            int[] out = pipes.get(1);
            int[] error = pipes.get(pipes.size() - 1);
            // A child of another user must be able to open /dev/stdout. Nobody else has a way to the pipe.
            Posix.fchmod(out[1], READ_AND_WRITE_FOR_ALL);
            List<Integer> descriptors = new ArrayList<>(List.of(in[0], out[1], error[1]));
            descriptors.addAll(launch.lent());
            int pid = Posix.spawn(launch.command(), launch.environment(), descriptors, mark);
            Posix.close(in[0]);
            pipes.subList(1, pipes.size()).forEach(pipe -> Posix.close(pipe[1]));
            Pipe.Input output = new Pipe.Input(out[0]);
            return new Child(pid, new Pipe.Output(in[1]), output, error == out ? output : new Pipe.Input(error[0]));
        } catch (IOException e) {
            for (int[] pipe : pipes) {
                Posix.close(pipe[0]);
                Posix.close(pipe[1]);
            }
            throw e;
        }
    }

    int pid() {
        return pid;
    }

    Pipe.Output input() {
        return input;
    }

    Pipe.Input output() {
        return output;
    }

    Pipe.Input errors() {
        return errors;
    }

    boolean hasExited() {
        collect(Posix.NO_HANG);
        return status != RUNNING;
    }

    /** As a shell gives it: 128 plus the signal, for a process that was killed. */
    int awaitExitCode() {
        collect(0);
        return signal() == 0 ? (status >> 8) & 0xff : SIGNAL_BASE + signal();
    }

    /** "exited with code 3", or "was killed by signal 9". */
    String describeExit() {
        int code = awaitExitCode();
        return signal() == 0 ? "exited with code " + code : "was killed by signal " + signal();
    }

    private int signal() {
        return status & 0x7f;
    }

    private void collect(int options) {
        int[] found = new int[1];
        while (status == RUNNING) {
            int answer = Posix.waitpid(pid, found, options);
            if (answer == 0) {
                return;
            } else if (answer == pid) {
                status = found[0];
            } else if (Native.getLastError() != Posix.INTERRUPTED) {
                throw new IllegalStateException(Posix.failure("cannot wait for " + pid, Native.getLastError()));
            }
        }
    }
}
