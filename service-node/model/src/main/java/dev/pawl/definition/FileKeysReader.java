package dev.pawl.definition;

import dev.pawl.expression.Template;
import dev.pawl.spi.Options;
import dev.pawl.spi.Sql;
import dev.pawl.spi.format.DeclaredColumn;
import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.format.RecordKind;
import dev.pawl.spi.registry.Connectors;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads a session's file sources and file targets. */
record FileKeysReader(Connectors connectors) {
    /** One source, or one for each kind of record. */
    List<Source> sources(String name, Yaml origin, Fields fields) {
        Layout layout = layout(fields);
        String connection = fields.text("connection");
        Wrapping wrapping = new Wrapping(pgp(fields, "signed-by"), fields.text("entry"));
        Template archive = fields.find("archive").map(Yaml::template).orElse(null);
        boolean allowEmpty = fields.flag("allow-empty", false);
        String nameColumn = fields.text("file-name-column");
        List<String> optional = fields.list("optional-columns", Yaml::text);
        List<Source> sources = new ArrayList<>();
        fields.find("records")
                .map(records -> kinds(name, records, layout))
                .orElse(Map.of(name, layout))
                .forEach((table, own) -> sources.add(new Source.File(
                        table,
                        connection,
                        origin.template(),
                        origin.key().equals("file-list"),
                        own,
                        wrapping,
                        sources.isEmpty() ? archive : null,
                        allowEmpty,
                        nameColumn,
                        optional,
                        fields.place())));
        return sources;
    }

    Target target(Yaml destination, Fields fields, boolean allowDuplicates, @Nullable Sql sql) {
        return new Target.File(
                fields.text("connection"),
                destination.template(),
                layout(fields),
                new Wrapping(pgp(fields, "sign-with"), null),
                fields.text("file-name-column"),
                fields.find("first-lines").map(Yaml::sql).orElse(null),
                fields.find("last-lines").map(Yaml::sql).orElse(null),
                fields.flag("append", false),
                fields.flag("create", false),
                allowDuplicates,
                sql,
                fields.place());
    }

    List<DeclaredColumn> columns(Fields fields) {
        return fields.entries("columns", this::column);
    }

    private Layout layout(Fields fields) {
        return new Layout(
                fields.find("format")
                        .map(each -> each.oneOf(
                                connectors.formats().stream().map(Format::name).toList()))
                        .orElse(null),
                columns(fields),
                fields.options(connectors.fileKeys()));
    }

    private Map<String, Layout> kinds(String source, Yaml records, Layout shared) {
        if (records.entries().isEmpty() || !shared.columns().isEmpty()) {
            records.error(
                    "records names each kind of record, with its prefix and its own columns; the source then has none");
            return Map.of(source, shared);
        }
        List<String> prefixes = new ArrayList<>();
        Map<String, Layout> kinds = new LinkedHashMap<>();
        for (Yaml entry : records.entries()) {
            kinds.put(source + "_" + entry.key(), entry.fields("a kind of record", fields -> {
                Yaml prefix = fields.require("prefix");
                if (prefixes.contains(prefix.textOrEmpty())) {
                    prefix.error("two kinds of record have this prefix");
                }
                prefixes.add(prefix.textOrEmpty());
                Map<String, Object> options = new TreeMap<>(shared.options().values());
                options.putAll(fields.options(connectors.kindKeys()).values());
                return new Layout(
                        shared.format(),
                        columns(fields),
                        new Options(options),
                        new RecordKind(
                                source,
                                Collections.unmodifiableList(prefixes),
                                prefixes.size() - 1,
                                fields.find("prefix-column").map(Yaml::flag).orElse(null)));
            }));
        }
        return kinds;
    }

    private static Wrapping.@Nullable Pgp pgp(Fields file, String signer) {
        return file.find("pgp")
                .map(value -> value.fields(
                        "pgp",
                        fields -> new Wrapping.Pgp(
                                fields.text("key-file"), fields.text(signer), StoredPasswords.source(fields))))
                .orElse(null);
    }

    private DeclaredColumn column(Yaml entry) {
        if (entry.isMap()) {
            return entry.fields(
                    "a column",
                    fields -> new DeclaredColumn(
                            entry.key(),
                            fields.find("type").map(Yaml::text).orElse("varchar"),
                            fields.options(connectors.columnKeys())));
        }
        if (entry.isNull() && entry.key().endsWith(")")) {
            entry.error("inside { }, put quotes around a type with a comma, as in \"decimal(18,2)\"");
            return new DeclaredColumn(entry.key(), "varchar", Options.NONE);
        }
        return new DeclaredColumn(entry.key(), entry.text(), Options.NONE);
    }
}
