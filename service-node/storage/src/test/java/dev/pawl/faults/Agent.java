package dev.pawl.faults;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;

/** Loads the patched classes in its own jar in place of the product's. */
public final class Agent implements ClassFileTransformer {
    static final String PATCHED = "patched/";
    static final String CRASH_POINTS = "pawl.test.crash-points";

    public static void premain(String crashPoints, Instrumentation instrumentation) {
        System.setProperty(CRASH_POINTS, String.valueOf(crashPoints));
        instrumentation.addTransformer(new Agent());
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> loaded, ProtectionDomain domain, byte[] bytes) {
        if (name == null || !name.startsWith("dev/pawl/")) {
            return null;
        }
        try (InputStream patched = ClassLoader.getSystemResourceAsStream(PATCHED.concat(name))) {
            return patched == null ? null : patched.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
