package dev.pawl.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/**
 * The C library's process calls. The JDK can neither freeze a process nor give a child a session of its own, and an
 * extra program to do that would halve the rate at which commands start.
 */
final class Posix {
    static final int INTERRUPTED = 4;
    static final int NO_HANG = 1;
    static final int KILL = 9;
    static final int STOP = 19;

    private static final int READ_ONLY = 0;
    private static final int CLOSE_ON_EXEC = 0x80000;
    private static final short DEFAULT_SIGNALS = 0x04;
    private static final short SET_SIGNAL_MASK = 0x08;
    private static final short NEW_SESSION = 0x80;
    // Larger than any C library's posix_spawnattr_t, posix_spawn_file_actions_t or sigset_t.
    private static final int OPAQUE_BYTES = 1024;
    private static final int LOCK_LIMIT = 10;
    // The soft one and the hard one.
    private static final long[] OWN_LOCK_LIMIT = new long[2];
    private static final ReadWriteLock SPAWNING = new ReentrantReadWriteLock();
    // A number that scripts do not choose for descriptors of their own.
    private static final int OWN_OUTPUT = 57;

    private static final Memory ATTRIBUTES = new Memory(OPAQUE_BYTES);
    private static final boolean HAS_CLOSE_FROM;

    static {
        // Without this JNA runs ldconfig, to find libraries that nothing here loads.
        System.getProperties().putIfAbsent("jna.platform.library.path", "");
        Native.register(Posix.class, NativeLibrary.getProcess());
        HAS_CLOSE_FROM = CloseFrom.register();
        getrlimit(LOCK_LIMIT, OWN_LOCK_LIMIT);
        try (Memory signals = new Memory(OPAQUE_BYTES)) {
            posix_spawnattr_init(ATTRIBUTES);
            posix_spawnattr_setflags(ATTRIBUTES, (short) (DEFAULT_SIGNALS | SET_SIGNAL_MASK | NEW_SESSION));
            sigemptyset(signals);
            posix_spawnattr_setsigmask(ATTRIBUTES, signals);
            sigfillset(signals);
            posix_spawnattr_setsigdefault(ATTRIBUTES, signals);
        }
    }

    private Posix() {}

    /** Loads the native library, which takes a tenth of a second. */
    static void load() {}

    /** Gives the reading end, then the writing end. */
    static int[] pipe() throws IOException {
        int[] ends = new int[2];
        if (pipe2(ends, CLOSE_ON_EXEC) != 0) {
            throw failure("cannot make a pipe", Native.getLastError());
        }
        return ends;
    }

    /**
     * Starts a program as the leader of a new session, and gives its id.
     *
     * <p>If output and errors are one pipe, it also gets that pipe's reading end. Otherwise the node's death would kill
     * whichever process wrote next, by SIGPIPE, and its shell would go on until the watchdog had frozen it.
     *
     * @param descriptors become its own, from 0: input, output, errors, and any others
     * @param mark for {@link Descendants}; 0 for none
     */
    static int spawn(List<String> command, Map<String, String> environment, List<Integer> descriptors, long mark)
            throws IOException {
        List<String> variables = environment.entrySet().stream()
                .map(variable -> variable.getKey() + "=" + variable.getValue())
                .toList();
        try (Memory actions = new Memory(OPAQUE_BYTES);
                Memory arguments = strings(command);
                Memory assignments = strings(variables)) {
            posix_spawn_file_actions_init(actions);
            for (int own = 0; own < descriptors.size(); own++) {
                posix_spawn_file_actions_adddup2(actions, descriptors.get(own), own);
            }
            closeFrom(actions, descriptors.size());
            if (descriptors.get(1).equals(descriptors.get(2))) {
                posix_spawn_file_actions_addopen(actions, OWN_OUTPUT, "/proc/self/fd/1", READ_ONLY, 0);
            }
            int[] pid = new int[1];
            int error;
            // A child inherits the limit of the whole process, so no other may start beside one with a mark.
            Lock turn = mark == 0 ? SPAWNING.readLock() : SPAWNING.writeLock();
            turn.lock();
            try {
                mark(0, mark);
                error = posix_spawnp(pid, arguments.getPointer(0), actions, ATTRIBUTES, arguments, assignments);
            } finally {
                mark(0, 0);
                turn.unlock();
            }
            posix_spawn_file_actions_destroy(actions);
            if (error != 0) {
                throw failure("cannot start " + command.get(0), error);
            }
            return pid[0];
        }
    }

    /** Gives a process of this user, or for 0 this one, a mark for {@link Descendants}; 0 for none. */
    static void mark(int pid, long mark) {
        prlimit(pid, LOCK_LIMIT, new long[] {mark == 0 ? OWN_LOCK_LIMIT[0] : mark, OWN_LOCK_LIMIT[1]}, Pointer.NULL);
    }

    static IOException failure(String what, int error) {
        return new IOException(what + ": " + strerror(error));
    }

    /** The JDK opens files and sockets without close-on-exec. */
    private static void closeFrom(Pointer actions, int first) {
        if (HAS_CLOSE_FROM) {
            CloseFrom.posix_spawn_file_actions_addclosefrom_np(actions, first);
            return;
        }
        for (String open : Objects.requireNonNull(new File("/proc/self/fd").list())) {
            if (Integer.parseInt(open) >= first) {
                posix_spawn_file_actions_addclose(actions, Integer.parseInt(open));
            }
        }
    }

    /** A C array of strings, with the strings behind it in the same block. */
    private static Memory strings(List<String> strings) throws IOException {
        byte[][] encoded = new byte[strings.size()][];
        int table = (encoded.length + 1) * Native.POINTER_SIZE;
        int size = table;
        for (int i = 0; i < encoded.length; i++) {
            if (strings.get(i).indexOf(0) >= 0) {
                throw new IOException("a command and its parameters cannot hold the character NUL");
            }
            encoded[i] = strings.get(i).getBytes(UTF_8);
            size += encoded[i].length + 1;
        }
        Memory block = new Memory(size);
        ByteBuffer content = ByteBuffer.allocate(size).order(ByteOrder.nativeOrder());
        content.position(table);
        for (int i = 0; i < encoded.length; i++) {
            content.putLong(i * Long.BYTES, Pointer.nativeValue(block) + content.position());
            content.put(encoded[i]).put((byte) 0);
        }
        block.write(0, content.array(), 0, size);
        return block;
    }

    static native long read(int descriptor, byte[] buffer, long count);

    static native long write(int descriptor, byte[] buffer, long count);

    static native int close(int descriptor);

    /** Each {@code struct pollfd} is two ints: the descriptor, then the two sets of events. */
    static native int poll(int[] descriptors, long count, int timeoutMillis);

    static native int waitpid(int pid, int[] status, int options);

    /** A negative id is that of a process group. */
    static native int kill(int pid, int signal);

    static native int fchmod(int descriptor, int mode);

    private static native int getrlimit(int resource, long[] limits);

    private static native int prlimit(int pid, int resource, long[] limits, @Nullable Pointer before);

    private static native int pipe2(int[] ends, int flags);

    private static native String strerror(int error);

    private static native int sigemptyset(Pointer signals);

    private static native int sigfillset(Pointer signals);

    private static native int posix_spawnattr_init(Pointer attributes);

    private static native int posix_spawnattr_setflags(Pointer attributes, short flags);

    private static native int posix_spawnattr_setsigmask(Pointer attributes, Pointer signals);

    private static native int posix_spawnattr_setsigdefault(Pointer attributes, Pointer signals);

    private static native int posix_spawn_file_actions_init(Pointer actions);

    private static native int posix_spawn_file_actions_destroy(Pointer actions);

    private static native int posix_spawn_file_actions_adddup2(Pointer actions, int from, int to);

    private static native int posix_spawn_file_actions_addclose(Pointer actions, int descriptor);

    private static native int posix_spawn_file_actions_addopen(
            Pointer actions, int descriptor, String path, int flags, int mode);

    private static native int posix_spawnp(
            int[] pid, Pointer program, Pointer actions, Pointer attributes, Pointer arguments, Pointer environment);

    /** In glibc since 2.34. */
    private static final class CloseFrom {
        static boolean register() {
            try {
                Native.register(CloseFrom.class, NativeLibrary.getProcess());
                return true;
            } catch (UnsatisfiedLinkError e) {
                return false;
            }
        }

        static native int posix_spawn_file_actions_addclosefrom_np(Pointer actions, int lowest);
    }
}
