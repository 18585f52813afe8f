package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.powercenter.sql.Translator;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Translates a mapping from its targets back to its sources, each instance once. */
public final class Pipeline {
    private static final int MAX_LENGTH = 200;
    private static final Set<String> PASSING = Set.of("Expression", "Input Transformation", "Output Transformation");

    private final SessionDraft draft;
    private final Map<MappingInstance, Map<String, RowSet.Cell>> translated = new HashMap<>();
    private final Map<MappingInstance, Lookup> lookups = new HashMap<>();
    private final Map<MappingInstance, Boolean> floating = new HashMap<>();
    private final Map<MappingInstance, Sequence> sequences = new HashMap<>();
    /** For the rows inside a mapplet, the step that gave them to it. */
    private final Map<RowSet, StepWriter> entered = new HashMap<>();

    private int depth;

    private Pipeline(SessionDraft draft) {
        this.draft = draft;
    }

    public static SessionDraft translate(MappingContext context, List<MappingInstance> targets) {
        Pipeline pipeline = new Pipeline(new SessionDraft(context));
        new TargetWriter(pipeline).write(targets);
        return pipeline.draft;
    }

    SessionDraft draft() {
        return draft;
    }

    Lookup lookup(MappingInstance node) {
        return lookups.computeIfAbsent(node, each -> Unconvertible.in(each.described(), () -> new Lookup(this, each)));
    }

    /** Begins a transformation's step, with these ports given their inputs. */
    StepWriter open(MappingInstance node, List<Element> ports) {
        return open(node, ports, Optional.empty(), (step, port, value) -> {
            PortType type = step.convert().port(port);
            Scalar converted = step.convert().to(value, type);
            if (Translator.isBlank(port.get("DEFAULTVALUE"))
                    || node.input(port).isEmpty() && port.get("DEFAULTVALUE").startsWith("ERROR")) {
                return converted;
            }
            Translator translator = new PortScope(step, this, step::port).translator();
            Scalar instead = step.convert()
                    .failures()
                    .under(
                            value.operand() + " IS NULL",
                            () -> step.convert().to(translator.translate(port.get("DEFAULTVALUE")), type));
            return Scalar.call(type, "coalesce", converted, instead);
        });
    }

    /** Makes a port's value of what is linked to it. */
    interface Intake {
        Scalar take(StepWriter step, Element port, Scalar value);
    }

    /** @param host the rows to work on if no input has any, as with a sequence's */
    StepWriter open(MappingInstance node, List<Element> ports, Optional<StepWriter> host, Intake intake) {
        List<MappingInstance.Pin> pins =
                ports.stream().flatMap(port -> node.input(port).stream()).toList();
        Map<MappingInstance.Pin, RowSet.Cell> cells = new LinkedHashMap<>();
        pins.stream().filter(pin -> !floats(pin.node())).forEach(pin -> cells.put(pin, cell(outputs(pin.node()), pin)));
        StepWriter step = host.filter(unused -> cells.isEmpty())
                .map(other -> other.beside(node))
                .orElseGet(() -> over(node, cells.values()));
        Map<MappingInstance, Map<String, RowSet.Cell>> drawn = new HashMap<>();
        for (MappingInstance.Pin pin : pins) {
            if (floats(pin.node())) {
                cells.put(pin, cell(drawn.computeIfAbsent(pin.node(), each -> draw(each, step)), pin));
            }
        }
        StepWriter full = cells.isEmpty() ? step : over(node, cells.values());
        for (Element port : ports) {
            full.convert().failures().at(port.name());
            full.input(
                    port,
                    intake.take(
                            full,
                            port,
                            node.input(port)
                                    .map(cells::get)
                                    .map(RowSet.Cell::value)
                                    .orElse(Scalar.nullOf(PortType.NULL))));
        }
        return full;
    }

    private StepWriter over(MappingInstance node, Collection<RowSet.Cell> cells) {
        List<RowSet> flows = cells.stream().map(RowSet.Cell::rows).distinct().toList();
        if (flows.size() != 1 && draft.context().hasFailed()) {
            // Stand-ins cannot show which rows they stand for.
            return new StepWriter(draft, node, new RowSet(RowSet.INSERT, false), Set.of());
        }
        if (flows.size() != 1) {
            throw new Unconvertible(
                    flows.isEmpty() ? "no rows reach it" : "its inputs come from different flows of rows");
        }
        return new StepWriter(
                draft,
                node,
                flows.get(0),
                cells.stream()
                        .flatMap(cell -> cell.errors().stream())
                        .collect(Collectors.toCollection(LinkedHashSet::new)));
    }

    private static RowSet.Cell cell(Map<String, RowSet.Cell> outputs, MappingInstance.Pin pin) {
        return Optional.ofNullable(outputs.get(pin.port()))
                .orElseThrow(() -> new Unconvertible(pin.node().described() + " has no output port " + pin.port()));
    }

    /** A sequence has no rows of its own, and nor has what is computed from sequences alone. */
    private boolean floats(MappingInstance node) {
        if (floating.putIfAbsent(node, false) == null) {
            floating.put(
                    node,
                    node.type().equals("Sequence")
                            || (PASSING.contains(node.type())
                                    && deeper(() -> node.inputs().stream().allMatch(pin -> floats(pin.node())))));
        }
        return floating.getOrDefault(node, false);
    }

    private Map<String, RowSet.Cell> draw(MappingInstance node, StepWriter consumer) {
        return Unconvertible.in(
                node.described(),
                () -> node.type().equals("Sequence")
                        ? sequences
                                .computeIfAbsent(node, each -> new Sequence(draft, each))
                                .draw(consumer.beside(node))
                        : compute(open(
                                node,
                                inputs(node),
                                Optional.of(consumer),
                                (step, port, value) ->
                                        step.convert().to(value, step.convert().port(port)))));
    }

    private <T> T deeper(Supplier<T> work) {
        try {
            if (++depth > MAX_LENGTH) {
                throw new Unconvertible(
                        "its links form a loop, or a chain of more than " + MAX_LENGTH + " transformations");
            }
            return work.get();
        } finally {
            depth--;
        }
    }

    private Map<String, RowSet.Cell> outputs(MappingInstance node) {
        Map<String, RowSet.Cell> outputs = translated.get(node);
        if (outputs == null) {
            outputs =
                    draft.context().attempt(node.described(), () -> deeper(() -> transform(node)), () -> standIn(node));
            translated.put(node, outputs);
        }
        return outputs;
    }

    /** NULLs for the ports of what has no translation. What lies before it is still looked at. */
    Map<String, RowSet.Cell> standIn(MappingInstance node) {
        RowSet rows = new RowSet(RowSet.INSERT, false);
        Map<String, RowSet.Cell> cells = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        node.ports()
                .forEach(port -> cells.put(port.name(), new RowSet.Cell(rows, Set.of(), Scalar.nullOf(PortType.NULL))));
        translated.put(node, cells);
        node.inputs().stream()
                .map(MappingInstance.Pin::node)
                .filter(each -> depth < MAX_LENGTH && !each.type().matches("SOURCE|Sequence"))
                .forEach(this::outputs);
        return cells;
    }

    /** A mapplet gets rows of its own, with only its ports, so that its steps are the same in every mapping. */
    private Map<String, RowSet.Cell> enter(MappingInstance node) {
        StepWriter step = open(node, node.ports());
        Selection selection = step.selection();
        node.ports().forEach(port -> selection.outputApart(port.name(), step.port(port.name())));
        Map<String, RowSet.Cell> cells = step.emit("to_" + node.name(), selection, "", "", RowSet.ORDER);
        entered.put(selection.rows(), step);
        return cells;
    }

    /** Where a mapplet has only added columns, they join the rows that went into it. */
    private Map<String, RowSet.Cell> leave(MappingInstance node) {
        StepWriter inner = open(node, node.ports());
        Selection selection = inner.selection();
        node.ports().forEach(port -> selection.outputApart(port.name(), inner.port(port.name())));
        Map<String, RowSet.Cell> cells = inner.emit(node.name(), selection, "", "", RowSet.ORDER);
        StepWriter entry = entered.get(inner.rows());
        if (entry == null) {
            return cells;
        }
        StepWriter outer = entry.beside(node);
        Map<String, Scalar> values = new LinkedHashMap<>();
        node.usedPorts()
                .forEach(port -> values.put(
                        port.name(),
                        cell(cells, new MappingInstance.Pin(node, port.name())).value()));
        Map<String, Scalar> joined = outer.join(selection.rows().relation(), RowSet.ORDER, values);
        if (!inner.reached().equals("TRUE")) {
            outer.leaveOut(outer.keep(
                    "left_out",
                    Scalar.of(
                            "CASE WHEN " + joined.get(RowSet.ORDER) + " IS NULL THEN 'rejected' END", PortType.TEXT)));
        }
        outer.flush("from_" + node.name());
        return outer.cells(joined);
    }

    /** A mapplet's own ports are all passed on, whichever way they face. */
    private static List<Element> inputs(MappingInstance node) {
        return node.type().equals("Expression") ? node.ports("INPUT") : node.ports();
    }

    private Map<String, RowSet.Cell> transform(MappingInstance node) {
        if (node.settings().says("Transformation Scope", "transaction")
                && draft.context().graph().has("Transaction Control")) {
            throw new Unconvertible("it works on one transaction at a time");
        }
        if (node.type().matches("Aggregator|Sorter|Rank|Joiner")) {
            node.inputs().stream()
                    .map(MappingInstance.Pin::node)
                    .filter(each -> !floats(each))
                    .forEach(this::outputs);
            draft.requireAllRows();
        }
        Reshaping reshaping = new Reshaping(this, node);
        return switch (node.type()) {
            case "Source Qualifier",
                    "Application Source Qualifier",
                    "App Multi-Group Source Qualifier",
                    "MQ Source Qualifier",
                    "XML Source Qualifier" -> new Qualifier(draft, node).read();
            case "Expression" -> compute(open(node, inputs(node)));
            case "Input Transformation" -> enter(node);
            case "Output Transformation" -> leave(node);
            case "Lookup Procedure" -> lookup(node).connect(open(node, node.ports("INPUT")));
            case "Aggregator" -> new Aggregator(this, open(node, node.ports("INPUT"))).aggregate();
            case "Filter" -> reshaping.filter();
            case "Router" -> reshaping.route();
            case "Update Strategy" -> reshaping.mark();
            case "Transaction Control" -> reshaping.commit();
            case "Sorter" -> reshaping.sort();
            case "Rank" -> reshaping.rank();
            case "Joiner" -> new Combining(this, node).join();
            case "Union Transformation" -> new Combining(this, node).union();
            case "Normalizer" -> new Normalizer(this, node).normalize();
            case "SQL Transform" -> new SqlTransformation(this, node).send();
            case "Stored Procedure" -> new StoredProcedure(draft, node).connect(open(node, node.ports("INPUT")));
            default -> {
                if (!node.type().matches("(?i)HTTP.*|Web ?Services? Consumer.*")) {
                    throw new Unconvertible("this kind of transformation has no translation");
                }
                yield new WebCall(open(node, node.ports("INPUT"))).send();
            }
        };
    }

    private Map<String, RowSet.Cell> compute(StepWriter step) {
        return step.finish(evaluate(step, step.node().usedPorts()));
    }

    /** Evaluates the variable ports, and then these output ports. */
    Map<String, Scalar> evaluate(StepWriter step, List<Element> ports) {
        VariablePorts variables = new VariablePorts(step, this);
        PortScope scope = new PortScope(step, this, variables::port);
        Map<String, Scalar> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (Element port : ports) {
            values.put(
                    port.name(),
                    MappingInstance.has(port, "INPUT") || step.node().type().endsWith("put Transformation")
                            ? step.port(port.name())
                            : step.keep(port, scope.attempt(port)));
        }
        return values;
    }
}
