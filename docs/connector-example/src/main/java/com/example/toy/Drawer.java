package com.example.toy;

import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Host;
import dev.pawl.spi.Key;
import dev.pawl.spi.location.FilePattern;
import dev.pawl.spi.location.FileStamp;
import dev.pawl.spi.location.FileTree;
import dev.pawl.spi.location.Location;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** A location that keeps its files in a directory, as a server would: {@code {drawer: /srv/files}}. */
public final class Drawer implements Location {
    @Override
    public String name() {
        return "drawer";
    }

    @Override
    public List<Key<String>> addressKeys() {
        return List.of(Key.text("drawer", "The directory that holds the files."));
    }

    @Override
    public FileTree open(Endpoint endpoint, Host host) {
        Path root = host.workDirectory().resolve(endpoint.address());
        host.checkReach(root);
        return new Tree(root, host);
    }

    private record Tree(Path root, Host host) implements FileTree {
        @Override
        public String resolve(String written) {
            return Path.of("/").resolve(written).normalize().toString();
        }

        @Override
        public List<String> list(String pattern, int most) throws IOException {
            return FilePattern.matching(file(pattern), most).stream()
                    .map(file -> "/" + root.relativize(file))
                    .toList();
        }

        @Override
        public Optional<FileStamp> stamp(String path) throws IOException {
            Path file = file(path);
            return Files.isRegularFile(file)
                    ? Optional.of(new FileStamp(
                            Files.size(file), Files.getLastModifiedTime(file).to(TimeUnit.MICROSECONDS), ""))
                    : Optional.empty();
        }

        @Override
        public InputStream read(String path) throws IOException {
            return Files.newInputStream(file(path));
        }

        @Override
        public String stagingName(String path, String unique) {
            return Path.of(path).resolveSibling(".staged-" + unique).toString();
        }

        @Override
        public void stage(String staged, String path, Content content) throws IOException {
            Files.createDirectories(file(staged).getParent());
            try (FileChannel channel =
                    FileChannel.open(file(staged), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
                content.writeTo(file(staged));
                channel.force(true);
            }
        }

        @Override
        public void publish(String staged, String path) throws IOException {
            Files.move(file(staged), file(path), StandardCopyOption.ATOMIC_MOVE);
        }

        @Override
        public void remove(String path) throws IOException {
            Files.deleteIfExists(file(path));
        }

        @Override
        public String archive(String path, String directory, String unique) throws IOException {
            String name = directory + "/" + Path.of(path).getFileName();
            String free = stamp(name).isEmpty() ? name : name + "." + unique;
            Files.createDirectories(file(directory));
            Files.move(file(path), file(free));
            return free;
        }

        private Path file(String path) {
            Path file = root.resolve(path.substring(1));
            host.checkReach(file);
            return file;
        }
    }
}
