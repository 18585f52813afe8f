package dev.pawl.session.file;

import com.google.common.base.Strings;
import dev.pawl.expression.Template;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.location.FileTree;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Where a source's or a target's files are, and which of the paths there a session may reach. */
public final class FilePlace {
    private final SessionContext context;
    private final String connection;
    private final FileTree tree;

    /** @param connection null or empty for the node's own file system */
    public FilePlace(SessionContext context, @Nullable String connection) {
        this.context = context;
        this.connection = Strings.nullToEmpty(connection);
        this.tree = isLocal() ? new LocalDisk(context.workDirectory()) : context.location(this.connection);
    }

    public FileTree tree() {
        return tree;
    }

    /** Empty for the node's own file system. */
    public String connection() {
        return connection;
    }

    /** Fails if it leads where this session may not go. */
    public StoredFile file(Template written) {
        String path = tree.resolve(written.render(context.values()));
        checkReach(written, path, path, context.isConfined(written));
        return file(path);
    }

    /** @param path one that has been checked */
    public StoredFile file(String path) {
        return new StoredFile(this, path);
    }

    /**
     * On a connection, a value from a user who may not deploy the folder must stay in the directory that the path
     * starts with.
     *
     * @param shown what the user wrote to come to the file: a message names only that
     */
    void checkReach(Template written, String shown, String path, boolean confined) {
        Optional<Path> local = tree.local(path);
        if (local.isPresent()) {
            context.reach().check(Path.of(shown), local.get(), confined);
            return;
        }
        String fixed = written.text().split("\\$", 2)[0];
        String directory = tree.resolve(fixed.substring(0, fixed.lastIndexOf('/') + 1) + "x")
                .replaceFirst("x$", "");
        if (confined && (!path.startsWith(directory) || path.matches("(?s)(.*/)?\\.\\.(/.*)?"))) {
            throw new SessionException(
                    ("%s leads out of %s, by a value from a user who may not deploy the folder; write the"
                                    + " directory into the workflow")
                            .formatted(show(shown), show(directory)));
        }
    }

    /** As the user would write it. */
    String written(String path) {
        return isLocal() ? context.show(Path.of(path)) : path;
    }

    String show(String path) {
        return isLocal() ? written(path) : connection + ":" + path;
    }

    SessionContext context() {
        return context;
    }

    private boolean isLocal() {
        return connection.isEmpty();
    }
}
