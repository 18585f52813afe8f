package dev.pawl.engine;

import com.google.common.base.Ascii;
import dev.pawl.access.SecretValues;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import dev.pawl.wire.Binding;
import dev.pawl.wire.TaskState;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Parameters and variables by name, in any letter case, and their form in records. */
final class RunValues {
    private final Map<String, Binding> bindings = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    RunValues(List<Binding> initial) {
        putAll(initial);
    }

    static Binding binding(String name, Value value) {
        Binding.Builder binding =
                Binding.newBuilder().setName(name).setType(value.type().key());
        String text = value.text();
        return (text == null ? binding : binding.setText(text)).build();
    }

    static Value value(Binding binding) {
        return ValueType.of(binding.getType()).parse(binding.hasText() ? binding.getText() : null);
    }

    /** A runner of another OS user can send anything, and a value that cannot be read would stop every master. */
    static boolean isWellFormed(Binding binding) {
        try {
            value(binding);
            return !binding.getSecret();
        } catch (RuntimeException e) {
            return false;
        }
    }

    /** Only text can lead a path elsewhere. */
    static Binding confined(Binding value, boolean confined) {
        ValueType type = ValueType.of(value.getType());
        return value.toBuilder()
                .setConfined(confined && (type == ValueType.STRING || type == ValueType.SQL))
                .build();
    }

    /** As users are shown them. */
    static Map<String, String> texts(List<Binding> bindings) {
        Map<String, String> texts = new LinkedHashMap<>();
        bindings.forEach(
                binding -> texts.put(binding.getName(), binding.getSecret() ? SecretValues.HIDDEN : binding.getText()));
        return texts;
    }

    /** An iteration's, as users are shown it. */
    static String item(TaskState iteration) {
        return Ascii.truncate(
                iteration.getArgumentsList().stream().map(Binding::getText).collect(Collectors.joining(", ")),
                200,
                "...");
    }

    /** Whatever the letter case of their names, and their types. */
    static boolean same(Optional<Binding> one, Optional<Binding> other) {
        return one.map(RunValues::text).equals(other.map(RunValues::text));
    }

    /** Whether it is later or greater. NULL comes first, and unlike types have no order. */
    static boolean exceeds(Binding one, Binding other, ZoneId zone) {
        Value a = value(one);
        Value b = value(other);
        if (a.isNull() || b.isNull() || !a.type().isLike(b.type())) {
            return !a.isNull() && b.isNull();
        }
        if (a.type().isTime()) {
            return a.compareTime(b, zone) > 0;
        }
        return (a.type().isNumber()
                        ? a.asNumber().compareTo(b.asNumber())
                        : a.asText().compareTo(b.asText()))
                > 0;
    }

    private static Optional<String> text(Binding binding) {
        return binding.hasText() ? Optional.of(binding.getText()) : Optional.empty();
    }

    Optional<Binding> find(String name) {
        return Optional.ofNullable(bindings.get(name));
    }

    RunValues put(Binding binding) {
        bindings.put(binding.getName(), binding);
        return this;
    }

    RunValues putAll(List<Binding> more) {
        more.forEach(this::put);
        return this;
    }

    List<Binding> list() {
        return List.copyOf(bindings.values());
    }
}
