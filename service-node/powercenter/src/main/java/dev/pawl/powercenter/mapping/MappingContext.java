package dev.pawl.powercenter.mapping;

import com.google.common.hash.Hashing;
import dev.pawl.expression.DateFormat;
import dev.pawl.expression.Template;
import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingGraph;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Medium;
import dev.pawl.powercenter.export.TaskInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.DateSql;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.powercenter.sql.UniqueNames;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.nio.charset.StandardCharsets;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What a mapping's translation needs to know of its session: settings, names, connections and where files are. */
public final class MappingContext {
    private final TaskInstance session;
    private final String path;
    private final MappingGraph graph;
    private final DollarNames names;
    private final Attributes settings;
    private final Map<String, String> counters = new HashMap<>();
    private final Set<String> reasons = new LinkedHashSet<>();

    public MappingContext(TaskInstance session, String path, MappingGraph graph, DollarNames names) {
        this.path = path;
        this.session = session;
        this.graph = graph;
        this.names = names;
        Element reference = session.element().first("CONFIGREFERENCE");
        Element override = session.instance().first("CONFIGREFERENCE");
        String configuration = (override.exists() ? override : reference).get("REFOBJECTNAME");
        // The default configuration is missing from some exports, and its own defaults are Settings' too.
        Element shared = configuration.isEmpty()
                ? Element.NONE
                : configuration.equals("default_session_config")
                        ? session.definition().origin().findIfThere("CONFIG", configuration)
                        : session.definition()
                                .origin()
                                .find("CONFIG", configuration)
                                .element();
        this.settings = Attributes.of(shared, reference, session.element(), override, session.instance());
        attempt("the session", () -> requireSettings(shared), () -> shared);
        Stream.concat(Stream.of(shared), graph.elements())
                .forEach(element -> names.workflow().noteUnknown(session.name(), element));
    }

    private Element requireSettings(Element shared) {
        settings.refuse("Enable Test Load");
        Attributes known = Attributes.of(shared, session.element());
        for (Element own : session.instance().all("ATTRIBUTE")) {
            if (!known.has(own.name()) && !own.name().matches("(?i).*(log|precision|cache|buffer).*")) {
                throw new Unconvertible(
                        "its instance overrides \"" + own.name() + "\", which is no setting of the session");
            }
        }
        if (!session.element().get("SORTORDER").matches("(?i)|binary")) {
            throw new Unconvertible(
                    "it compares strings in the sort order " + session.element().get("SORTORDER"));
        }
        return shared;
    }

    MappingGraph graph() {
        return graph;
    }

    public DollarNames names() {
        return names;
    }

    public Attributes settings() {
        return settings;
    }

    public void note(String text) {
        names.workflow().notes().add(session.name() + ": " + text);
    }

    /**
     * Does a part of the translation. If that fails, the rest goes on with a stand-in, so that every reason is found.
     */
    public <T> T attempt(String object, Supplier<T> work, Supplier<T> standIn) {
        try {
            return Unconvertible.in(object, work);
        } catch (Unconvertible e) {
            reasons.add(e.reason());
            return standIn.get();
        }
    }

    boolean hasFailed() {
        return !reasons.isEmpty();
    }

    public void requireSuccess() {
        if (hasFailed()) {
            throw Unconvertible.ofAll(reasons);
        }
    }

    /** The error that stops the session, counted from 1; 0 for none. */
    long errorThreshold() {
        if (settings.get("Stop on errors").startsWith("$")) {
            note("it stopped on " + settings.get("Stop on errors")
                    + " errors, which is taken to be 0 (never); otherwise set reject-limit");
            return 0;
        }
        return settings.number("Stop on errors", 0);
    }

    /** A database's time as the session sees it or sends it. */
    Scalar trimmed(Scalar value) {
        return settings.is("Pre 85 Timestamp Compatibility") && value.type().is(PortType.Kind.TIME)
                ? DateSql.truncate(value.sql(), ChronoUnit.SECONDS)
                : value;
    }

    DateFormat dateFormat() {
        String format = settings.get("DateTime Format String");
        return format.isEmpty() ? DateFormat.DEFAULT : DateFormat.of(format);
    }

    /** As PowerCenter sets up a new session, if the export has none. */
    boolean isDataDriven() {
        return settings.has("Treat source rows as")
                ? settings.says("Treat source rows as", "driven")
                : graph.has("Update Strategy");
    }

    /** What is to be done with a row that no update strategy has marked. */
    String operation() {
        return settings.says("Treat source rows as", "update")
                ? "'update'"
                : settings.says("Treat source rows as", "delete") ? "'delete'" : RowSet.INSERT;
    }

    /** The variable that holds the next number of a sequence, or of a normalizer's generated key. */
    String counter(MappingInstance node, String port, long current) {

        return counters.computeIfAbsent(node.name() + (port.isEmpty() ? "" : "_" + port), name -> {
            String variable = names.workflow()
                    .variables()
                    .add(
                            name + "_next",
                            ValueType.INTEGER,
                            Value.of(current),
                            WorkflowVariables.Role.SAVED_WITH_TASK,
                            false)
                    .name();
            note(variable + " starts at " + current
                    + ", as in the export; if PowerCenter has run since, set it with pawl variables");
            return variable;
        });
    }

    Connections.Link connection(MappingInstance node) {
        Element reference = node.connection();
        String name = Stream.of(
                        reference.get("CONNECTIONNAME"),
                        reference.get("VARIABLE"),
                        node.settings().get("Connection Information"))
                .filter(each -> !each.isEmpty())
                .findFirst()
                .orElse("");
        Element table = node.sources().isEmpty()
                ? node.definition()
                : node.sources().get(0).definition();
        String database = reference.get("CONNECTIONSUBTYPE").isEmpty()
                ? table.get("DATABASETYPE")
                : reference.get("CONNECTIONSUBTYPE");
        if (name.equalsIgnoreCase("$Source") || name.equalsIgnoreCase("$Target")) {
            String kind = name.equalsIgnoreCase("$Source") ? "Source Qualifier" : "TARGET";
            String value = settings.get(name + " connection value");
            if (value.isEmpty() && !node.type().equals(kind)) {
                return onlyConnection(kind, name);
            }
            name = value.isEmpty() ? name.substring(1) : value;
        }
        if (name.isEmpty()) {
            name = !table.get("DBDNAME").isEmpty()
                    ? table.get("DBDNAME")
                    : node.type().equals("TARGET") ? "Target" : "Source";
        }
        return link(name.replaceFirst("^\\w+:", ""), database);
    }

    /** A name with a dollar sign is a parameter, whose value chooses the connection. */
    private Connections.Link link(String name, String kind) {
        Connections connections = names.workflow().connections();
        if (!name.startsWith("$")) {
            return connections.use(name, kind);
        }
        if (!name.startsWith("$$")
                && names.workflow().variables().find(name.substring(1)).isEmpty()) {
            names.workflow()
                    .variables()
                    .add(name.substring(1), ValueType.STRING, Value.of(""), WorkflowVariables.Role.PARAMETER, true);
        }
        return connections.chosenBy(names.declared(name).name(), kind);
    }

    /** The connection of a file on a server, or of a queue; empty for a file on the node. */
    Optional<Connections.Link> server(MappingInstance node, MappingInstance reader) {
        Element reference = node.connection().exists() ? node.connection() : reader.connection();
        String name =
                reference.get("CONNECTIONNAME").isEmpty() ? reference.get("VARIABLE") : reference.get("CONNECTIONNAME");
        if (node.medium() == Medium.QUEUE) {
            return Optional.of(link(name.isEmpty() ? "Broker" : name, Connections.BROKER));
        }
        if (!reference.get("CONNECTIONTYPE").equalsIgnoreCase("FTP")) {
            return Optional.empty();
        }
        note("Pawl reaches " + name
                + " by SFTP, not FTP, and a relative path starts at the login's directory, not the connection's");
        return Optional.of(link(name, Connections.FILE_SERVER));
    }

    /** Refuses SQL that is sent for each row if it reads one of the mapping's own targets. */
    void requireNoTarget(String sql) {
        if (graph.nodes().stream()
                .anyMatch(each -> each.type().equals("TARGET")
                        && !each.inputs().isEmpty()
                        && !each.isFile()
                        && SessionDraft.names(sql, TargetWriter.tableName(each)))) {
            throw new Unconvertible("it has no cache and reads a target, so it sees rows as the session writes them");
        }
    }

    private Connections.Link onlyConnection(String kind, String variable) {
        List<Connections.Link> links = graph.nodes().stream()
                .filter(each -> each.type().equals(kind)
                        && !each.inputs().isEmpty()
                        && !(each.sources().isEmpty() ? each : each.sources().get(0)).isFile())
                .map(this::connection)
                .distinct()
                .toList();
        if (links.size() > 1) {
            throw new Unconvertible(variable + " is not set, and could be any of several connections");
        }
        return links.isEmpty() ? names.workflow().connections().use(variable.substring(1), "") : links.get(0);
    }

    /** A file's directory with forward slashes, and still with PowerCenter's names in it. */
    String directory(String written) {
        return names.workflow()
                .options()
                .filesDirectory()
                .orElse(written.replace('\\', '/'))
                .replaceFirst("(?<=.)/+$", "");
    }

    /** A file's path, still with PowerCenter's names in it. */
    String written(String directory, String name) {
        String file = name.replace('\\', '/');
        boolean moved = names.workflow().options().filesDirectory().isPresent();
        String path = moved
                ? directory(directory) + "/" + file.replaceFirst(".*/", "")
                : directory.isEmpty() ? file : directory(directory) + "/" + file;
        if (path.matches("([A-Za-z]:|//).*")) {
            note(path + " is a Windows path; change it, or import with --files-dir");
        }
        return path;
    }

    String path(String directory, String name) {
        String path = written(directory, name);
        int fixed = names.workflow()
                .options()
                .filesDirectory()
                .map(unused -> path.lastIndexOf('/') + 1)
                .orElse(0);
        return Template.literal(path.substring(0, fixed)).text() + names.template(path.substring(fixed));
    }

    /** Only a session says what a source's file is called. */
    String unknownFile(MappingInstance node) {
        String name = node.definition().name() + ".txt";
        note("no session names the file of " + node.name() + ", so it is taken to be " + name);
        return name;
    }

    /** The start of a file name that no other instance has, in any task, workflow or folder. */
    String ownName(MappingInstance node) {
        TaskInstance top = names.workflow().top();
        String place = String.join("/", top.definition().origin().folder(), top.name(), path, node.name());
        return UniqueNames.plain(top.name() + "_" + names.task() + "_" + node.name()) + "_"
                + Hashing.sha256()
                        .hashString(place, StandardCharsets.UTF_8)
                        .toString()
                        .substring(0, 8);
    }
}
