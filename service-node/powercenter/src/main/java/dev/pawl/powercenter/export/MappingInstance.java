package dev.pawl.powercenter.export;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** An instance in a mapping: a source, a transformation or a target, with what its session says about it. */
public final class MappingInstance {
    /** An output port of an instance. */
    public record Pin(MappingInstance node, String port) {}

    private final String name;
    private final String prefix;
    private final String type;
    private final Element instance;
    private final Repository.Found definition;
    private final String mapplet;
    private final Attributes settings;
    private final Map<String, Element> ports = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<String, Pin> inputs = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Set<String> used = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final List<Element> fields;
    private final List<MappingInstance> sources = new ArrayList<>();
    private Element flatFile;
    private Element connection = Element.NONE;
    private String adapter = "";

    /**
     * @param mapplet the name of the mapplet that it is in; empty for none
     * @param face that mapplet's ports as mappings see them, which alone have their true types
     */
    MappingInstance(
            String name, String prefix, Element instance, Repository.Found definition, String mapplet, Element face) {
        Element element = definition.element();
        this.name = name;
        this.prefix = prefix;
        this.definition = definition;
        this.mapplet = mapplet;
        this.settings = Attributes.of(element, instance);
        this.flatFile = element.first("FLATFILE");
        boolean custom = element.get("TYPE").equals("Custom Transformation");
        this.type =
                element.tag().equals("TRANSFORMATION") ? element.get(custom ? "TEMPLATENAME" : "TYPE") : element.tag();
        this.fields = element.tag().equals("TRANSFORMATION")
                ? element.all("TRANSFORMFIELD").stream()
                        .map(port -> face.all("TRANSFORMFIELD").stream()
                                .filter(shown -> shown.get("MAPPLETGROUP").equalsIgnoreCase(instance.name())
                                        && shown.get("REF_FIELD").equalsIgnoreCase(port.name()))
                                .findFirst()
                                .map(shown -> port.with(shown, "DATATYPE", "PRECISION", "SCALE"))
                                .orElse(port))
                        .toList()
                : element.ordered(element.tag() + "FIELD", "FIELDNUMBER").stream()
                        .flatMap(Element::descendants)
                        .filter(field -> field.tag().equals(element.tag() + "FIELD"))
                        .toList();
        this.instance = instance;
        fields.forEach(field -> ports.put(field.name(), field));
    }

    /** Lays a session's SESSTRANSFORMATIONINST or SESSIONEXTENSION over it. */
    void override(Element override) {
        settings.lay(override);
        flatFile = override.first("FLATFILE").exists() ? override.first("FLATFILE") : flatFile;
        Element reference = override.all("CONNECTIONREFERENCE").stream()
                .filter(each -> !each.get("CONNECTIONSUBTYPE").contains("JNDI"))
                .findFirst()
                .orElse(Element.NONE);
        if (!(reference.get("CONNECTIONNAME") + reference.get("VARIABLE")).isEmpty()) {
            connection = reference;
        }
        adapter = override.get("SUBTYPE").isEmpty() ? adapter : override.get("SUBTYPE");
    }

    void connect(String port, Pin from) {
        inputs.put(port, from);
        from.node().used.add(from.port());
    }

    public String name() {
        return name;
    }

    /** SOURCE, TARGET, or a kind of transformation as PowerCenter spells it. */
    public String type() {
        return type;
    }

    public String described() {
        return (type.equals("SOURCE") || type.equals("TARGET") ? type.toLowerCase(Locale.ROOT) : type) + " " + name;
    }

    public Element definition() {
        return definition.element();
    }

    public Repository.Origin origin() {
        return definition.origin();
    }

    public String mapplet() {
        return mapplet;
    }

    public Attributes settings() {
        return settings;
    }

    public Element flatFile() {
        return flatFile;
    }

    public Element connection() {
        return connection;
    }

    /** The session's reader or writer for it; empty if there is none. */
    public String adapter() {
        return adapter;
    }

    public Element instance() {
        return instance;
    }

    /** Where its rows are. A session may write a table's definition to a file, and the reverse. */
    public Medium medium() {
        return Medium.of(
                adapter,
                definition().get("DATABASETYPE"),
                connection.get("CONNECTIONTYPE"),
                settings.says("Source Type", "flat file"));
    }

    public boolean isFile() {
        return medium() != Medium.TABLE && medium() != Medium.QUEUE;
    }

    /** What the export puts before the names of the instances in its mapplet. */
    String prefix() {
        return prefix;
    }

    /** The sources of a source qualifier. */
    public List<MappingInstance> sources() {
        return sources;
    }

    public List<Element> ports() {
        return fields;
    }

    /** Those whose port type has this word, such as INPUT or MASTER. */
    public List<Element> ports(String role) {
        return fields.stream().filter(port -> has(port, role)).toList();
    }

    public static boolean has(Element port, String role) {
        return port.get("PORTTYPE").contains(role);
    }

    public Element port(String port) {
        Element found = ports.get(port);
        if (found == null) {
            throw new Unconvertible("it has no port " + port);
        }
        return found;
    }

    public Optional<Pin> input(Element port) {
        return Optional.ofNullable(inputs.get(port.name()));
    }

    public Collection<Pin> inputs() {
        return inputs.values();
    }

    /** The ports that lead somewhere. PowerCenter evaluates no other output port. */
    public List<Element> usedPorts() {
        return fields.stream().filter(port -> used.contains(port.name())).toList();
    }
}
