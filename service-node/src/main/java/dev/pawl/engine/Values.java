package dev.pawl.engine;

import dev.pawl.expression.Value;
import dev.pawl.expression.ValueType;
import dev.pawl.wire.Binding;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Parameters and variables by name, in any letter case, and their form in records. */
final class Values {
    private final Map<String, Binding> bindings = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    Values(List<Binding> initial) {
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

    static Map<String, String> texts(List<Binding> bindings) {
        Map<String, String> texts = new LinkedHashMap<>();
        bindings.forEach(binding -> texts.put(binding.getName(), binding.getText()));
        return texts;
    }

    Optional<Binding> find(String name) {
        return Optional.ofNullable(bindings.get(name));
    }

    Values put(Binding binding) {
        bindings.put(binding.getName(), binding);
        return this;
    }

    Values putAll(List<Binding> more) {
        more.forEach(this::put);
        return this;
    }

    List<Binding> list() {
        return List.copyOf(bindings.values());
    }
}
