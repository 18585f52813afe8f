package dev.pawl.access;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.pawl.wire.Bounds;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The one way by which a node itself touches users' files: within their reach, and as their OS user. */
public final class UserFiles {
    /** Work on a path that has been checked. Other files that it comes to, it checks itself. */
    @FunctionalInterface
    public interface Visitor<T> {
        T visit(Path path, Reach reach) throws IOException;
    }

    private final OsUsers users;
    private final List<Path> secrets;
    private final List<Path> privatePaths;

    /** Thousands of waits may look for their files several times a second. */
    private final Cache<List<Object>, Reach> reaches =
            CacheBuilder.newBuilder().expireAfterWrite(Duration.ofSeconds(1)).build();

    /**
     * @param secrets what no other OS user may be able to read
     * @param closed what else no task may reach
     */
    public UserFiles(OsUsers users, List<Path> secrets, List<Path> closed) {
        this.users = users;
        this.secrets = secrets;
        this.privatePaths = Stream.concat(secrets.stream(), closed.stream()).toList();
    }

    public OsUsers users() {
        return users;
    }

    /** With this node's own files closed. */
    public Bounds.Builder onThisNode(Bounds bounds) {
        return bounds.toBuilder()
                .addAllPrivatePaths(privatePaths.stream().map(Path::toString).toList());
    }

    /** @throws OutOfReach also if this node cannot work as the path's user */
    public <T> T visit(UserPath asked, Visitor<T> visitor) throws IOException {
        Reach reach = reaches.asMap()
                .computeIfAbsent(
                        List.of(asked.workDirectory(), asked.bounds()),
                        absent -> new Reach(
                                Path.of(asked.workDirectory()),
                                onThisNode(asked.bounds()).build()));
        OsUser user;
        try {
            user = users.find(asked.osUser());
        } catch (IOException e) {
            throw new OutOfReach(String.valueOf(e.getMessage()));
        }
        return user.call(() -> {
            Path path = Path.of(asked.path());
            reach.check(path, asked.confined());
            return visitor.visit(path, reach);
        });
    }

    /** The start of a regular file. */
    public byte[] read(UserPath asked, int mostBytes) throws IOException {
        try (FileChannel content = open(asked)) {
            return Channels.newInputStream(content).readNBytes(mostBytes);
        }
    }

    /** Opens a regular file. What is checked is what is read, although a link may be changed meanwhile. */
    public FileChannel open(UserPath asked) throws IOException {
        return visit(asked, (path, reach) -> {
            try (Pinned file = Pinned.of(path)) {
                reach.check(path, Files.readSymbolicLink(file.path()), asked.confined());
                // A pipe or a device would hold the thread for ever.
                if (!Files.isRegularFile(file.path())) {
                    throw new NoSuchFileException(asked.path());
                }
                try {
                    return FileChannel.open(file.path());
                } catch (AccessDeniedException ofDescriptor) {
                    throw new AccessDeniedException(asked.path());
                }
            }
        });
    }

    /** Why a folder would not be contained by this user, if it would not. */
    public Optional<String> whyUnfit(String name) {
        try {
            OsUser user = users.find(name);
            users.checkSharesFiles(user);
            if (user.isOfNode() || user.ids().get(0) == 0) {
                return Optional.of(name + " has the node's own rights; choose a user for this folder alone");
            }
            return user.call(() -> secrets.stream().filter(UserFiles::isOpen).findFirst())
                    .map(path -> name + " can read " + path + "; let only the node's user read it");
        } catch (IOException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    private static boolean isOpen(Path path) {
        try {
            if (Files.isDirectory(path)) {
                Files.newDirectoryStream(path).close();
            } else {
                Files.newInputStream(path).close();
            }
            return true;
        } catch (IOException closed) {
            return false;
        }
    }
}
