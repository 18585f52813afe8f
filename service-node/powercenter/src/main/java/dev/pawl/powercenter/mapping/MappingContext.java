package dev.pawl.powercenter.mapping;

import dev.pawl.expression.DateFormat;
import dev.pawl.expression.Template;
import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingGraph;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.TaskInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What a mapping's translation needs to know of its session: settings, names, connections and where files are. */
public final class MappingContext {
    private final TaskInstance session;
    private final MappingGraph graph;
    private final DollarNames names;
    private final Attributes settings;
    private final Map<String, String> counters = new HashMap<>();

    public MappingContext(TaskInstance session, MappingGraph graph, DollarNames names) {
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

    /** The error that stops the session, counted from 1; 0 for none. */
    long errorThreshold() {
        if (settings.get("Stop on errors").startsWith("$")) {
            note("it stopped on " + settings.get("Stop on errors")
                    + " errors, which is taken to be 0 (never); otherwise set reject-limit");
            return 0;
        }
        return settings.number("Stop on errors", 0);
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
        List<String> users =
                names.workflow().counterUsers().getOrDefault(WorkflowContext.Counter.of(graph, node), List.of());
        if (users.size() > 1) {
            throw new Unconvertible("its numbers are shared by " + String.join(", ", users)
                    + "; give keys with sequence: on the target");
        }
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
        if (name.startsWith("$")) {
            note("the connection " + name + " is fixed in connections.yaml; a parameter file no longer chooses it");
        }
        return names.workflow().connections().use(name.replaceFirst("^(\\w+:|\\$+)", ""), database);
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
                .filesDirectory()
                .orElse(written.replace('\\', '/'))
                .replaceFirst("(?<=.)/+$", "");
    }

    String path(String directory, String name) {
        String file = name.replace('\\', '/');
        if (names.workflow().filesDirectory().isPresent()) {
            return Template.literal(directory(directory) + "/").text() + names.template(file.replaceFirst(".*/", ""));
        }
        String path = directory.isEmpty() ? file : directory(directory) + "/" + file;
        if (path.matches("([A-Za-z]:|//).*")) {
            note(path + " is a Windows path; change it, or import with --files-dir");
        }
        return names.template(path);
    }

    /** Only a session says what a source's file is called. */
    String unknownFile(MappingInstance node) {
        String name = node.definition().name() + ".txt";
        note("no session names the file of " + node.name() + ", so it is taken to be " + name);
        return name;
    }
}
