package dev.pawl.access;

import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;

/** The C library's calls about files and a thread's rights to them. */
final class Libc {
    static final int PATH_ONLY = 0x200000;
    static final int CLOSE_ON_EXEC = 0x80000;
    static final long SET_GROUPS = Platform.isARM() ? 159 : 116;

    static {
        Native.register(Libc.class, NativeLibrary.getProcess());
    }

    private Libc() {}

    static native int open(byte[] path, int flags);

    static native int close(int descriptor);

    /** Gives the id before the call, whether or not it has changed. So does the next. */
    static native int setfsuid(int user);

    static native int setfsgid(int group);

    /** For {@link #SET_GROUPS}, whose own function would change every thread. */
    static native long syscall(long number, long count, int[] groups);
}
