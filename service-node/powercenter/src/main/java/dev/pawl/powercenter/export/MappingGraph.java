package dev.pawl.powercenter.export;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A mapping as one session runs it: its instances linked, mapplets written out, and the session's overrides applied.
 */
public final class MappingGraph {
    private static final int MAX_NODES = 2_000;
    private static final int MAX_NESTING = 10;

    private final Repository.Found mapping;
    private final List<Element> overrides;
    private final Map<String, MappingInstance> nodes = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<String, Element> variables = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    private final Map<String, Element> topMapplets = new LinkedHashMap<>();

    /** @param overrides the session, and then its instance in the workflow */
    MappingGraph(Repository.Found mapping, Element... overrides) {
        this.mapping = mapping;
        this.overrides = List.of(overrides);
        if (mapping.element().get("ISVALID").equalsIgnoreCase("NO")) {
            throw new Unconvertible(
                    "the mapping " + mapping.name() + " is marked invalid, so PowerCenter does not run it");
        }
        add(mapping, "", "", "", 0);
        for (Element layer : overrides) {
            layer.children().stream()
                    .filter(child -> !child.get("SINSTANCENAME").isEmpty())
                    .forEach(this::override);
        }
    }

    /** The name of a mapplet's variable, which its mapping may have too. */
    public static String variableName(String mapplet, String written) {
        return (mapplet.isEmpty() ? "" : mapplet + "_") + written.replaceFirst("^\\$+", "");
    }

    /** @param label starts the names in SQL, as the prefix starts those in the export */
    private void add(Repository.Found owner, String prefix, String label, String mapplet, int depth) {
        if (depth > MAX_NESTING
                || nodes.size() + owner.element().all("INSTANCE").size() > MAX_NODES) {
            throw new Unconvertible(
                    "a mapping has at most " + MAX_NODES + " instances, in mapplets at most " + MAX_NESTING + " deep");
        }
        Element element = owner.element();
        element.all("MAPPINGVARIABLE").forEach(each -> variables.put(variableName(mapplet, each.name()), each));
        Map<String, Element> mapplets = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        Element face = element.all("TRANSFORMATION").stream()
                .filter(each -> each.get("TYPE").equals("Mapplet"))
                .findFirst()
                .orElse(Element.NONE);
        for (Element instance : element.all("INSTANCE")) {
            String name = instance.get("TRANSFORMATION_NAME");
            String kind = instance.get("TYPE");
            if (!instance.get("TRANSFORMATION_TYPE").equals("Mapplet")) {
                Optional<Element> own = kind.equals("TRANSFORMATION") && !instance.is("REUSABLE")
                        ? element.named(kind, name)
                        : Optional.empty();
                Repository.Found definition = own.map(each -> new Repository.Found(each, owner.origin()))
                        .orElseGet(() -> owner.origin().find(kind, name, instance.get("DBDNAME")));
                nodes.put(
                        prefix + instance.name(),
                        new MappingInstance(label + instance.name(), prefix, instance, definition, mapplet, face));
            } else if (depth == 0 || !name.equals(owner.name())) {
                // A mapplet lists itself among its instances, as the face that it shows to mappings.
                Repository.Found inner = owner.origin().find("MAPPLET", name);
                mapplets.put(
                        instance.name(),
                        inner.element()); // Its only instance goes by its own name, so that its steps have the same
                // names in every mapping.
                boolean only = element.all("INSTANCE").stream()
                                .filter(each -> each.get("TRANSFORMATION_NAME").equalsIgnoreCase(name)
                                        || each.name().equalsIgnoreCase(inner.name()))
                                .count()
                        == 1;
                String shown = only ? inner.name() : instance.name();
                if (depth == 0) {
                    topMapplets.put(shown, inner.element());
                }
                add(inner, prefix + instance.name() + ".", label + shown + ".", inner.name(), depth + 1);
            }
        }
        for (Element instance : element.all("INSTANCE")) {
            instance.all("ASSOCIATED_SOURCE_INSTANCE")
                    .forEach(source -> node(prefix + instance.name()).sources().add(node(prefix + source.name())));
        }
        for (Element link : element.all("CONNECTOR")) {
            MappingInstance.Pin to = pin(prefix, link.get("TOINSTANCE"), link.get("TOFIELD"), mapplets);
            MappingInstance.Pin from = pin(prefix, link.get("FROMINSTANCE"), link.get("FROMFIELD"), mapplets);
            to.node().connect(to.port(), from);
            // Only a plain qualifier lists its sources.
            if (from.node().type().equals("SOURCE")
                    && !to.node().sources().contains(from.node())
                    && !to.node().type().equals("Source Qualifier")) {
                to.node().sources().add(from.node());
            }
        }
    }

    private MappingInstance.Pin pin(String prefix, String instance, String port, Map<String, Element> mapplets) {
        Element mapplet = mapplets.get(instance);
        if (mapplet == null) {
            return new MappingInstance.Pin(node(prefix + instance), port);
        }
        Element face = mapplet.all("TRANSFORMATION").stream()
                .filter(each -> each.get("TYPE").equals("Mapplet"))
                .flatMap(each -> each.named("TRANSFORMFIELD", port).stream())
                .findFirst()
                .orElseThrow(() -> new Unconvertible("the mapplet " + mapplet.name() + " has no port " + port));
        return new MappingInstance.Pin(node(prefix + instance + "." + face.get("MAPPLETGROUP")), face.get("REF_FIELD"));
    }

    private void override(Element override) {
        MappingInstance node = nodes.get(override.get("SINSTANCENAME"));
        if (node == null) {
            return;
        }
        List<Element> partitions = override.all("PARTITION");
        long own = override.children().stream()
                .map(child -> child.get("PARTITIONNAME"))
                .filter(name -> !name.isEmpty())
                .distinct()
                .count();
        if (own > 1
                || partitions.stream().anyMatch(each -> each.first("KEYRANGE").exists())) {
            throw new Unconvertible(node.described() + ": its partitions have settings or key ranges of their own");
        }
        node.override(override);
    }

    public MappingInstance node(String name) {
        MappingInstance node = nodes.get(name);
        if (node == null) {
            throw new Unconvertible("the mapping " + mapping.name() + " has no instance " + name);
        }
        return node;
    }

    /** The instance that an expression in this one calls by name. */
    public MappingInstance called(MappingInstance caller, String name) {
        return node(caller.prefix() + name);
    }

    /** Those of the mapping itself, by the names of their instances. */
    public Map<String, Element> mapplets() {
        return topMapplets;
    }

    public Repository.Found mapping() {
        return mapping;
    }

    /** Every element that says something about what the session does. */
    public Stream<Element> elements() {
        return Stream.of(
                        overrides.stream(),
                        Stream.of(mapping.element()),
                        nodes.values().stream().flatMap(node -> Stream.of(node.definition(), node.instance())))
                .flatMap(each -> each)
                .distinct();
    }

    public Collection<MappingInstance> nodes() {
        return nodes.values();
    }

    public boolean has(String type) {
        return nodes.values().stream().anyMatch(node -> node.type().equals(type));
    }

    /** Parameters and variables, by {@link #variableName}. */
    public Map<String, Element> variables() {
        return variables;
    }

    /** The targets in groups that share a source, in the order in which PowerCenter loads the groups. */
    public List<List<MappingInstance>> loadGroups() {
        List<MappingInstance> targets = Stream.concat(
                        mapping.element().ordered("TARGETLOADORDER", "ORDER").stream()
                                .map(each -> node(each.get("TARGETINSTANCE"))),
                        nodes.values().stream().filter(node -> node.type().equals("TARGET")))
                .distinct()
                .filter(target -> !target.inputs().isEmpty())
                .toList();
        Map<MappingInstance, Set<MappingInstance>> qualifiers =
                targets.stream().collect(Collectors.toMap(target -> target, MappingGraph::qualifiers));
        List<List<MappingInstance>> groups = new ArrayList<>();
        for (MappingInstance target : targets) {
            List<List<MappingInstance>> joined = groups.stream()
                    .filter(group -> group.stream()
                            .anyMatch(other -> !Collections.disjoint(qualifiers.get(other), qualifiers.get(target))))
                    .toList();
            List<MappingInstance> group =
                    new ArrayList<>(joined.stream().flatMap(List::stream).toList());
            group.add(target);
            int position = joined.isEmpty() ? groups.size() : groups.indexOf(joined.get(0));
            groups.removeAll(joined);
            groups.add(position, group);
        }
        return groups;
    }

    private static Set<MappingInstance> qualifiers(MappingInstance target) {
        Set<MappingInstance> seen = new HashSet<>();
        Deque<MappingInstance> open = new ArrayDeque<>(List.of(target));
        while (!open.isEmpty()) {
            open.pop().inputs().stream()
                    .map(MappingInstance.Pin::node)
                    .filter(seen::add)
                    .forEach(open::push);
        }
        seen.removeIf(node -> node.sources().isEmpty());
        return seen;
    }
}
