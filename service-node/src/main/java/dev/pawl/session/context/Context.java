package dev.pawl.session.context;

import dev.pawl.definition.Connection;
import dev.pawl.definition.Folder;
import dev.pawl.definition.Layout;
import dev.pawl.definition.Place;
import dev.pawl.expression.Template;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.DatePattern;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.SessionException;
import dev.pawl.session.rows.TextStyle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The surroundings of one attempt.
 *
 * @param zone of the times that name none
 */
public record Context(
        Folder folder, Path workDirectory, Values values, ZoneId zone, Settings settings, Supervisor supervisor) {
    public void log(String line) {
        supervisor.log(line);
    }

    public Path path(Template path) {
        return workDirectory.resolve(path.render(values)).normalize();
    }

    /** A path as the user would write it. */
    public String show(Path path) {
        return (path.startsWith(workDirectory) ? workDirectory.relativize(path) : path).toString();
    }

    public Connection connection(String name) {
        return folder.connection(name)
                .orElseThrow(() -> new SessionException("connections.yaml has no connection " + name));
    }

    /** Read anew at each use, so that a changed password counts. It must reach no log and no message. */
    public @Nullable String password(Connection connection) {
        String variable = connection.passwordEnv();
        if (variable != null && System.getenv(variable) == null) {
            throw new SessionException("%s: the password of %s is to be in %s, which the node's environment lacks"
                    .formatted(connection.place(), connection.name(), variable));
        }
        String file = connection.passwordFile();
        if (file == null) {
            return variable == null ? null : System.getenv(variable);
        }
        try {
            return Files.readString(workDirectory.resolve(file)).replaceFirst("[\r\n]+$", "");
        } catch (IOException e) {
            throw new SessionException("%s: the password of %s cannot be read: %s"
                    .formatted(connection.place(), connection.name(), FileErrors.describe(e)));
        }
    }

    public TextStyle style(Layout layout) {
        return new TextStyle(
                Objects.requireNonNullElse(layout.decimalSeparator(), ".").charAt(0),
                Objects.requireNonNullElse(layout.thousandsSeparator(), ""),
                layout.dateFormat() == null ? null : new DatePattern(layout.dateFormat()),
                zone);
    }

    /** Declared columns, with their types read. */
    public static List<Field> fields(List<Layout.Column> columns, Place place) {
        return columns.stream()
                .map(column -> new Field(
                        column.name(),
                        DataType.parse(column.type())
                                .orElseThrow(() -> new SessionException(place + ": " + unknownType(column)))))
                .toList();
    }

    public static String unknownType(Layout.Column column) {
        return "column " + column.name() + " has the unknown type " + column.type() + "; use text, varchar(n), integer,"
                + " bigint, decimal(p,s), double, boolean, date, time, timestamp, timestamptz or blob";
    }
}
