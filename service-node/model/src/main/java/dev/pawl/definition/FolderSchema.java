package dev.pawl.definition;

import com.google.common.io.Resources;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.pawl.spi.Key;
import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.StyleKeys;
import dev.pawl.spi.registry.Connectors;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** The JSON Schema of a folder's files: Pawl's own keys, from a resource, and those that connectors declare. */
public final class FolderSchema {
    private static final Gson JSON =
            new GsonBuilder().setPrettyPrinting().disableHtmlEscaping().create();

    private final JsonObject schema;
    private final Set<String> ownKeys = new HashSet<>();

    private FolderSchema() throws IOException {
        schema = JsonParser.parseString(Resources.toString(
                        Resources.getResource(FolderSchema.class, "own-keys.schema.json"), StandardCharsets.UTF_8))
                .getAsJsonObject();
        for (String name : List.of("source", "target", "recordKind", "column", "connection")) {
            map(name).getAsJsonObject("properties").keySet().forEach(key -> ownKeys.add(name + "." + key));
        }
    }

    /** The built-in connectors and those in a drivers directory, of which none may declare a key of Pawl's own. */
    public static Connectors checkedConnectors(Optional<Path> directory) throws IOException {
        Connectors connectors = Connectors.withJarsIn(directory);
        if (connectors != Connectors.builtIn()) {
            of(connectors);
        }
        return connectors;
    }

    public static String of(Connectors connectors) throws IOException {
        FolderSchema whole = new FolderSchema();
        whole.add("source", StyleKeys.ALL);
        for (Format format : connectors.formats()) {
            whole.add("source", format.sourceKeys());
            whole.add("target", format.targetKeys());
        }
        whole.add("recordKind", connectors.kindKeys());
        whole.add("column", connectors.columnKeys());
        whole.add("connection", connectors.addressKeys());
        whole.add("connection", connectors.connectionKeys());
        connectors
                .addressKeys()
                .forEach(key -> whole.map("connection")
                        .getAsJsonArray("oneOf")
                        .add(JSON.toJsonTree(Map.of("required", List.of(key.name())))));
        List<String> formats = connectors.formats().stream().map(Format::name).toList();
        whole.offer("source", "format", formats);
        whole.offer("target", "format", formats);
        whole.offer("connection", "dialect", connectors.dialectNames());
        return JSON.toJson(whole.schema) + "\n";
    }

    private void add(String map, List<Key<?>> keys) throws IOException {
        for (Key<?> key : keys) {
            if (ownKeys.contains(map + "." + key.name())) {
                throw new IOException("a connector declares the key " + key.name() + ", which is Pawl's own");
            }
            Map<String, Object> described = new TreeMap<>(key.schema());
            described.put("description", key.description());
            map(map).getAsJsonObject("properties").add(key.name(), JSON.toJsonTree(described));
        }
    }

    private void offer(String map, String key, List<String> words) {
        map(map).getAsJsonObject("properties").getAsJsonObject(key).add("enum", JSON.toJsonTree(words));
    }

    private JsonObject map(String name) {
        return schema.getAsJsonObject("$defs").getAsJsonObject(name);
    }
}
