package dev.pawl.runner;

import java.io.File;
import java.util.stream.Stream;

/**
 * Points libraries at their native code, which the build has unpacked beside their jars. Each would otherwise write a
 * copy to the temporary directory at every start. DuckDB looks there by itself.
 */
public final class NativeLibraries {
    private NativeLibraries() {}

    /** Call it before any is loaded. */
    public static void useUnpacked() {
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(jar -> jar.endsWith("-nolib.jar")
                        && System.getProperty("os.name").equals("Linux"))
                .findFirst()
                .ifPresent(jar -> use(new File(jar).getAbsoluteFile().getParent()));
    }

    private static void use(String directory) {
        boolean arm = System.getProperty("os.arch").equals("aarch64");
        System.setProperty("arrow.cdata.library.path", directory + "/arrow_cdata_jni/" + (arm ? "aarch_64" : "x86_64"));
        System.setProperty(
                "org.sqlite.lib.path", directory + "/org/sqlite/native/Linux/" + (arm ? "aarch64" : "x86_64"));
        File[] zstd = new File(directory, "linux/" + (arm ? "aarch64" : "amd64")).listFiles();
        if (zstd != null && zstd.length == 1) {
            System.setProperty("ZstdNativePath", zstd[0].getPath());
        }
    }
}
