package dev.pawl.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

/** What a test changes in the code of its processes. */
public final class Tampering {
    private static final String MANIFEST = "Manifest-Version: 1.0\nPremain-Class: " + Agent.class.getName() + "\n";

    private final List<Patch> patches = new ArrayList<>();
    private String crashPoints = "";

    /** @param directory that of the test's {@link CrashPoints}, as the processes see it */
    public Tampering withCrashPoints(Path directory) {
        patches.addAll(Patches.CRASH_POINTS);
        crashPoints = "=" + directory;
        return this;
    }

    /** @param protections names from {@link Patches}, with commas between them; empty for none */
    public Tampering without(String protections) {
        for (String name : protections.isEmpty() ? List.<String>of() : List.of(protections.split(","))) {
            patches.addAll(Objects.requireNonNull(Patches.PROTECTIONS.get(name), "there is no protection " + name));
        }
        return this;
    }

    /** Stands in for a slower disk. */
    public Tampering withSlowSyncs(Duration delay) {
        if (!delay.isZero()) {
            patches.add(Patches.slowSyncs(delay));
        }
        return this;
    }

    /** Writes the agent into the directory, and gives the JVM's option for it; none if nothing is changed. */
    public List<String> options(Path directory) {
        if (patches.isEmpty()) {
            return List.of();
        }
        try {
            Path jar = Files.createTempFile(directory, "agent-", ".jar");
            jar.toFile().setReadable(true, false);
            Manifest manifest = new Manifest(new ByteArrayInputStream(MANIFEST.getBytes(UTF_8)));
            try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest)) {
                for (Map.Entry<String, byte[]> entry : entries().entrySet()) {
                    out.putNextEntry(new JarEntry(entry.getKey()));
                    out.write(entry.getValue());
                }
            }
            return List.of("-javaagent:" + jar + crashPoints);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Map<String, byte[]> entries() throws IOException {
        Map<String, byte[]> entries = new TreeMap<>();
        for (Class<?> own : List.of(Agent.class, CrashPoints.class, CrashPoints.Action.class)) {
            String name = own.getName().replace('.', '/');
            entries.put(name + ".class", compiled(name));
        }
        // A module's own tests lack the classes of the others.
        for (Patch patch : patches.stream().filter(Tampering::isOnClassPath).toList()) {
            String name = Agent.PATCHED + patch.type();
            entries.put(name, patch.apply(entries.getOrDefault(name, compiled(patch.type()))));
        }
        return entries;
    }

    static boolean isOnClassPath(Patch patch) {
        return Tampering.class.getResource("/" + patch.type() + ".class") != null;
    }

    private static byte[] compiled(String type) throws IOException {
        try (InputStream bytes = Tampering.class.getResourceAsStream("/" + type + ".class")) {
            return Objects.requireNonNull(bytes, "there is no class " + type).readAllBytes();
        }
    }
}
