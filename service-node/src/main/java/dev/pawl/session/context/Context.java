package dev.pawl.session.context;

import dev.pawl.access.Reach;
import dev.pawl.definition.Connection;
import dev.pawl.definition.Folder;
import dev.pawl.definition.Layout;
import dev.pawl.definition.Place;
import dev.pawl.expression.ConfinedReads;
import dev.pawl.expression.Template;
import dev.pawl.session.rows.DataType;
import dev.pawl.session.rows.DatePattern;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.SessionException;
import dev.pawl.session.rows.TextStyle;
import dev.pawl.wire.Bounds;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The surroundings of one attempt.
 *
 * @param zone of the times that name none
 */
public record Context(
        Folder folder,
        Path workDirectory,
        Values values,
        ZoneId zone,
        Settings settings,
        Supervisor supervisor,
        Reach reach,
        Passwords passwords) {
    /** For work that a person starts with their own rights. */
    public Context(
            Folder folder, Path workDirectory, Values values, ZoneId zone, Settings settings, Supervisor supervisor) {
        this(
                folder,
                workDirectory,
                values,
                zone,
                settings,
                supervisor,
                new Reach(workDirectory, Bounds.getDefaultInstance()),
                Map.of());
    }

    /** @param variables of the node's environment, for passwords */
    public Context(
            Folder folder,
            Path workDirectory,
            Values values,
            ZoneId zone,
            Settings settings,
            Supervisor supervisor,
            Reach reach,
            Map<String, String> variables) {
        this(
                folder,
                workDirectory,
                values,
                zone,
                settings,
                supervisor,
                reach,
                new Passwords(workDirectory, reach, variables));
    }

    public void log(String line) {
        supervisor.log(line);
    }

    /** @throws dev.pawl.access.OutOfReach if it leads where this session may not go */
    public Path path(Template path) {
        Path whole = workDirectory.resolve(path.render(values)).normalize();
        reach.check(whole, isConfined(path));
        return whole;
    }

    /** Whether a caller who may not deploy the folder has a say in it. */
    public boolean isConfined(Template path) {
        return ConfinedReads.occurIn(values, path::render);
    }

    /** A path as the user would write it. */
    public String show(Path path) {
        return (path.startsWith(workDirectory) ? workDirectory.relativize(path) : path).toString();
    }

    public Connection connection(String name) {
        return folder.connection(name)
                .orElseThrow(() -> new SessionException("connections.yaml has no connection " + name));
    }

    /** It must reach no log and no message. */
    public @Nullable String password(Connection connection) {
        return passwords.of(connection);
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
