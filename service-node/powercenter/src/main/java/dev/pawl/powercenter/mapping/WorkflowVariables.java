package dev.pawl.powercenter.mapping;

import dev.pawl.definition.ParameterLines;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The parameters and variables of the workflow that is being written. PowerCenter has many scopes, and Pawl has one.
 */
public final class WorkflowVariables {
    public enum Role {
        PARAMETER,
        VARIABLE,
        /** Saved when the run succeeds. */
        PERSISTENT,
        /** Saved when its session succeeds. */
        SAVED_WITH_TASK
    }

    /**
     * @param initial null for a parameter that must be given
     * @param steady its value is the same wherever it is read, so any scope that declares it alike can share it
     */
    public record Declared(
            String name, ValueType type, @Nullable Value initial, Role role, boolean steady) {}

    private final Map<String, Declared> declared = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    /** Whether each name that SQL has used is pasted there, or bound. */
    private final Map<String, Boolean> pasted = new HashMap<>();

    public static ValueType typeOf(Element declaration) {
        return switch (PortType.of(declaration).kind()) {
            case INTEGER -> ValueType.INTEGER;
            case DECIMAL, DOUBLE -> ValueType.DECIMAL;
            case TIME -> ValueType.TIMESTAMP;
            default -> ValueType.STRING;
        };
    }

    public static Value initialOf(Element declaration) {
        ValueType type = typeOf(declaration);
        String text = declaration.get("DEFAULTVALUE");
        if (declaration.is("ISNULL")) {
            return Value.nullOf(type);
        }
        return text.isEmpty()
                ? type.initial()
                : Unconvertible.in(declaration.name(), () -> new ParameterLines.Entry("", text, 0).as(type));
    }

    public Optional<Declared> find(String name) {
        return Optional.ofNullable(declared.get(name));
    }

    /** Declares it, with a number after its name if that is taken. */
    public Declared add(String wanted, ValueType type, @Nullable Value initial, Role role, boolean steady) {
        String plain = wanted.replaceAll("\\W", "_").replaceFirst("^(?=\\d)", "_");
        String name = plain;
        for (int number = 2; declared.containsKey(name); number++) {
            name = plain + "_" + number;
        }
        Declared variable = new Declared(name, type, initial, role, steady);
        declared.put(name, variable);
        return variable;
    }

    /** A name's type says whether SQL pastes it or binds it, so it cannot be both. */
    void useInSql(Declared variable, boolean paste) {
        if (pasted.computeIfAbsent(variable.name(), name -> paste) != paste) {
            throw new Unconvertible("$$" + variable.name() + " is used both as a piece of SQL and as a value");
        }
    }

    public Map<String, Object> section(boolean parameters) {
        Map<String, Object> section = new LinkedHashMap<>();
        for (Declared each : declared.values()) {
            if (parameters == (each.role() == Role.PARAMETER)) {
                Value initial = each.initial();
                section.put(
                        each.name(),
                        YamlTree.map(
                                "type",
                                        pasted.getOrDefault(each.name(), false)
                                                ? "sql"
                                                : each.type().key(),
                                "default",
                                        initial == null
                                                ? null
                                                : initial.isNull()
                                                        ? YamlTree.NULL
                                                        : each.type() == ValueType.INTEGER
                                                                        || each.type() == ValueType.BOOLEAN
                                                                ? initial.content()
                                                                : initial.text(),
                                "persistent",
                                        switch (each.role()) {
                                            case PARAMETER, VARIABLE -> null;
                                            case PERSISTENT -> true;
                                            case SAVED_WITH_TASK -> "task";
                                        }));
            }
        }
        return section;
    }
}
