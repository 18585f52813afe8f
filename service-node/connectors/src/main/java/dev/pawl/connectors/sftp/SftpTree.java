package dev.pawl.connectors.sftp;

import dev.pawl.spi.Endpoint;
import dev.pawl.spi.ErrorClass;
import dev.pawl.spi.Host;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.location.Download;
import dev.pawl.spi.location.FileStamp;
import dev.pawl.spi.location.FileTree;
import dev.pawl.spi.location.Glob;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.commons.io.IOUtils;
import org.apache.sshd.sftp.client.SftpClient;
import org.apache.sshd.sftp.client.extensions.openssh.OpenSSHFsyncExtension;
import org.apache.sshd.sftp.client.extensions.openssh.OpenSSHPosixRenameExtension;
import org.apache.sshd.sftp.common.SftpConstants;
import org.apache.sshd.sftp.common.SftpException;

/**
 * A file is staged under a hidden name beside its own, and published by a rename. Relative paths start where the login
 * does.
 */
final class SftpTree implements FileTree {
    private static final int MOST_DEPTH = 64;

    @FunctionalInterface
    private interface Call<T> {
        T run(SftpClient sftp) throws IOException;
    }

    private final Endpoint endpoint;
    private final Host host;
    private final SftpLink link;

    SftpTree(Endpoint endpoint, Host host) {
        this.endpoint = endpoint;
        this.host = host;
        this.link = new SftpLink(endpoint, host);
    }

    @Override
    public String resolve(String written) {
        return Path.of(written.replaceFirst("^~/", "")).normalize().toString();
    }

    @Override
    public List<String> list(String pattern, int most) throws IOException {
        Glob glob = Glob.of(pattern);
        if (stamp(pattern).isPresent()) {
            return List.of(pattern);
        }
        List<String> found = new ArrayList<>();
        if (!glob.below().isEmpty()) {
            search(glob.directory(), Math.min(glob.depth(), MOST_DEPTH), glob.matcher(), found, most);
        }
        return found.stream().sorted().toList();
    }

    @Override
    public Optional<FileStamp> stamp(String path) throws IOException {
        return attributes(path)
                .filter(SftpClient.Attributes::isRegularFile)
                .map(file -> new FileStamp(
                        file.getSize(),
                        file.getModifyTime() == null ? 0 : file.getModifyTime().to(TimeUnit.MICROSECONDS),
                        ""));
    }

    @Override
    public InputStream read(String path) throws IOException {

        InputStream bytes = call(path, sftp -> sftp.read(path));
        return new Download(
                bytes,
                failure -> isAnswer(failure) ? refused(path, failure) : link.lost(failure),
                () -> IOUtils.closeQuietly(bytes));
    }

    @Override
    public String stagingName(String path, String unique) throws IOException {
        if (attributes(path).filter(file -> !file.isRegularFile()).isPresent()) {
            throw new SessionException(shown(path) + " is not an ordinary file");
        }
        String directory = path.substring(0, path.lastIndexOf('/') + 1);
        makeDirectory(directory);
        return directory + ".pawl-" + unique;
    }

    @Override
    public void stage(String staged, String path, Content content) throws IOException {
        Path local = Files.createFile(host.scratchFile());
        try {
            content.writeTo(local);
            Outage.rideOut(host, () -> upload(local, staged, path));
        } finally {
            Files.deleteIfExists(local);
        }
    }

    @Override
    public void publish(String staged, String path) throws IOException {
        try {
            call(path, sftp -> {
                OpenSSHPosixRenameExtension replacing = sftp.getExtension(OpenSSHPosixRenameExtension.class);
                if (replacing.isSupported()) {
                    replacing.posixRename(staged, path);
                } else {
                    sftp.rename(staged, path);
                }
                return true;
            });
        } catch (SessionException e) {
            if (stamp(staged).isEmpty()) {
                throw new NoSuchFileException(shown(staged));
            }
            // Removing the old file first would let an attempt that was replaced remove the new one.
            throw stamp(path).isEmpty()
                    ? e
                    : new SessionException(
                            e.getMessage() + ". If the server cannot replace a file in one step, give each run's file a"
                                    + " name of its own");
        }
    }

    @Override
    public void remove(String path) throws IOException {
        try {
            call(path, sftp -> {
                sftp.remove(path);
                return true;
            });
        } catch (NoSuchFileException | SessionException e) {
            if (stamp(path).isPresent()) {
                throw e;
            }
        }
    }

    @Override
    public String archive(String path, String directory, String unique) throws IOException {
        makeDirectory(directory);
        String name = Path.of(directory).resolve(Path.of(path).getFileName()).toString();
        String free = name;
        for (int number = 1; attributes(free).isPresent(); number++) {
            free = name + "." + number;
        }
        String archived = free;
        return call(archived, sftp -> {
            sftp.rename(path, archived);
            return archived;
        });
    }

    @Override
    public void close() {
        link.close();
    }

    private void search(String directory, int depth, Predicate<String> matches, List<String> found, int most)
            throws IOException {
        if (attributes(directory).filter(SftpClient.Attributes::isDirectory).isEmpty()) {
            return;
        }
        Map<String, SftpClient.Attributes> entries = call(directory, sftp -> {
            Map<String, SftpClient.Attributes> wanted = new TreeMap<>();
            try (SftpClient.CloseableHandle handle = sftp.openDir(directory.isEmpty() ? "." : directory)) {
                for (SftpClient.DirEntry entry : sftp.listDir(handle)) {
                    String name = entry.getFilename();
                    if (!name.startsWith(".")
                            && !name.contains("/")
                            && (matches.test(directory + name)
                                    || (depth > 1 && !entry.getAttributes().isRegularFile()))) {
                        wanted.put(directory + name, entry.getAttributes());
                    }
                }
            }
            return wanted;
        });
        for (Map.Entry<String, SftpClient.Attributes> entry : entries.entrySet()) {
            host.checkStop();
            if (entry.getKey().contains("\uFFFD")) {
                throw new SessionException(shown(entry.getKey()) + " has a name that is not UTF-8; have it renamed");
            }
            SftpClient.Attributes file = entry.getValue().isSymbolicLink()
                    ? attributes(entry.getKey()).orElse(entry.getValue())
                    : entry.getValue();
            if (found.size() < most && file.isRegularFile() && matches.test(entry.getKey())) {
                found.add(entry.getKey());
            } else if (found.size() < most && file.isDirectory() && depth > 1) {
                search(entry.getKey() + "/", depth - 1, matches, found, most);
            }
        }
    }

    private boolean upload(Path local, String staged, String path) throws IOException {
        Optional<SftpClient.Attributes> old = attributes(path);
        try (InputStream in = Files.newInputStream(local)) {
            call(path, sftp -> {
                try (OutputStream out = sftp.write(
                        staged, SftpClient.OpenMode.Create, SftpClient.OpenMode.Write, SftpClient.OpenMode.Truncate)) {
                    byte[] part = new byte[1 << 20];
                    for (int size = in.read(part); size >= 0; size = in.read(part)) {
                        host.checkStop();
                        out.write(part, 0, size);
                    }
                }
                OpenSSHFsyncExtension syncing = sftp.getExtension(OpenSSHFsyncExtension.class);
                if (syncing.isSupported()) {
                    try (SftpClient.CloseableHandle handle = sftp.open(staged, SftpClient.OpenMode.Write)) {
                        syncing.fsync(handle);
                    }
                }
                if (old.isPresent()
                        && old.get().getPermissions() != sftp.stat(staged).getPermissions()) {
                    sftp.setStat(
                            staged, new SftpClient.Attributes().perms(old.get().getPermissions() & 0777));
                }
                return true;
            });
        }
        return true;
    }

    private void makeDirectory(String directory) throws IOException {
        Optional<SftpClient.Attributes> there = attributes(directory);
        if (there.filter(SftpClient.Attributes::isRegularFile).isPresent()) {
            throw new SessionException(shown(directory) + " is a file, and not a directory");
        }
        if (there.isPresent()) {
            return;
        }
        Path parent = Path.of(directory).getParent();
        if (parent != null) {
            makeDirectory(parent.toString());
        }
        try {
            call(directory, sftp -> {
                sftp.mkdir(directory);
                return true;
            });
        } catch (SessionException e) {
            if (attributes(directory).isEmpty()) {
                throw e;
            }
        }
    }

    private Optional<SftpClient.Attributes> attributes(String path) throws IOException {
        try {
            return Optional.of(call(path, sftp -> sftp.stat(path.isEmpty() ? "." : path)));
        } catch (NoSuchFileException absent) {
            return Optional.empty();
        }
    }

    private <T> T call(String path, Call<T> call) throws IOException {
        SftpClient sftp = link.client();
        try {
            return call.run(sftp);
        } catch (IOException | UncheckedIOException e) {
            Throwable cause = e instanceof UncheckedIOException ? Objects.requireNonNull(e.getCause()) : e;
            if (!isAnswer(cause)) {
                link.close();
                throw link.lost(cause);
            }
            int status = ((SftpException) cause).getStatus();
            if (status == SftpConstants.SSH_FX_NO_SUCH_FILE || status == SftpConstants.SSH_FX_NO_SUCH_PATH) {
                throw new NoSuchFileException(shown(path));
            }
            throw refused(path, cause);
        }
    }

    private static boolean isAnswer(Throwable failure) {
        return failure instanceof SftpException answer
                && answer.getStatus() != SftpConstants.SSH_FX_NO_CONNECTION
                && answer.getStatus() != SftpConstants.SSH_FX_CONNECTION_LOST;
    }

    private SessionException refused(String path, Throwable answer) {
        return ((SftpException) answer).getStatus() == SftpConstants.SSH_FX_PERMISSION_DENIED
                ? new SessionException(
                        "%s: the server denies %s the permission".formatted(shown(path), endpoint.user()))
                : new SessionException(
                        ErrorClass.EXTERNAL,
                        "%s: the server answers \"%s\"; its disk may be full"
                                .formatted(shown(path), answer.getMessage()));
    }

    private String shown(String path) {
        return endpoint.name() + ":" + path;
    }
}
