package dev.pawl.app.settings;

import dev.pawl.logins.LoginsFile;
import dev.pawl.storage.Storage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The files of a host that no task may reach. */
record PrivatePaths(Settings settings) {
    /** Those that would give their reader the cluster, or another folder's data. */
    List<Path> secrets() {
        List<Path> paths = new ArrayList<>(Storage.directories(settings.get(Setting.STORAGE_DIR)));
        Stream.of(Setting.SECRET_FILE, Setting.TLS_KEY, Setting.SMTP_PASSWORD_FILE)
                .forEach(setting -> settings.find(setting).ifPresent(paths::add));
        settings.find(Setting.LOGINS_FILE).ifPresent(file -> paths.addAll(new LoginsFile(file).secretFiles()));
        paths.add(Path.of(System.getProperty("user.home"), ".pawl", "profile.yaml"));
        Stream.ofNullable(System.getenv("PAWL_PROFILE"))
                .filter(file -> !file.isEmpty())
                .forEach(file -> paths.add(Path.of(file).toAbsolutePath()));
        settings.file().ifPresent(file -> {
            // The systemd unit reads passwords from this one.
            paths.add(file.resolveSibling("environment"));
            Path setup = file.resolve("../../..").normalize();
            if (Files.exists(setup.resolve("authority/cluster.yaml"))) {
                Stream.of("authority", "client", "hosts").map(setup::resolve).forEach(paths::add);
            }
        });
        return paths;
    }

    List<Path> others() {
        List<Path> paths = new ArrayList<>(List.of(Storage.marker(settings.get(Setting.STORAGE_DIR))));
        settings.get(Setting.PRIVATE_PATHS)
                .forEach(path -> paths.add(Path.of(path).toAbsolutePath()));
        Stream.of(Setting.ZOOKEEPER_DIR, Setting.TLS_CERTIFICATE, Setting.LOGINS_FILE)
                .forEach(setting -> settings.find(setting).ifPresent(paths::add));
        settings.file().ifPresent(file -> {
            paths.add(file);
            paths.addAll(ofLocalCluster(file.resolve("../..").normalize()));
        });
        return paths;
    }

    /** A local cluster's profile, and each process's settings and log; nothing if the directory holds none. */
    private static List<Path> ofLocalCluster(Path directory) {
        List<Path> files = new ArrayList<>();
        for (Path next = directory.resolve("zookeeper");
                Files.exists(next.resolve("settings.yaml"));
                next = directory.resolve("node" + files.size())) {
            files.add(next);
        }
        if (!files.isEmpty()) {
            files.add(directory.resolve("profile.yaml"));
        }
        return files;
    }
}
