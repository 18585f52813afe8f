package dev.pawl.powercenter;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A mapping for a test, with each port on one line:
 *
 * <pre>
 * id integer &lt; SQ.id          passed through, and linked
 * total double := total + id   a variable
 * half decimal(9,2) = id / 2   an output
 * name string(5) ~ KEY=VALUE   further attributes
 * </pre>
 */
public final class TestMapping {
    private static final Pattern PORT =
            Pattern.compile("(?s)(\\S+) ([\\w/:]+)(?:\\((\\d+)(?:,(\\d+))?\\))?(?: (<|:=|=) (.*))?");

    final Xml xml;
    public final List<Xml> objects = new ArrayList<>();

    public TestMapping(String name) {
        this("MAPPING", name);
    }

    TestMapping(String tag, String name) {
        xml = new Xml(tag, "NAME=" + name, "ISVALID=YES");
        objects.add(xml);
    }

    static Xml delimited(String... attributes) {
        return new Xml(
                        "FLATFILE",
                        "DELIMITED=YES",
                        "DELIMITERS=,",
                        "CODEPAGE=UTF-8",
                        "QUOTE_CHARACTER=NONE",
                        "NULL_CHARACTER=*")
                .with(attributes);
    }

    /** A source, read by the qualifier SQ_ and its name, which is returned. With no layout it is a table. */
    Xml source(String name, Xml layout, String... fields) {
        Xml source = definition("SOURCE", name, layout, fields).with("DBDNAME=db");
        xml.add(new Xml(
                "INSTANCE",
                "NAME=" + name,
                "TRANSFORMATION_NAME=" + name,
                "TYPE=SOURCE",
                "DBDNAME=" + source.get("DBDNAME")));
        String[] ports = Stream.of(fields)
                .map(field -> field.replaceFirst(" ~ .*", "") + " < " + name + "." + field.split(" ")[0])
                .toArray(String[]::new);
        Xml qualifier = transformation("Source Qualifier", "SQ_" + name, ports);
        xml.add(
                qualifier,
                instance("SQ_" + name, "Source Qualifier").add(new Xml("ASSOCIATED_SOURCE_INSTANCE", "NAME=" + name)));
        return qualifier;
    }

    public Xml file(String name, String... fields) {
        return source(name, delimited(), fields);
    }

    /** Gives the instance, which holds a table's settings. With no layout it is a table. */
    public Xml target(String instance, String name, Xml layout, String... fields) {
        definition(
                "TARGET",
                name,
                layout,
                Stream.of(fields)
                        .map(field -> field.replaceFirst(" < [\\w.]+", ""))
                        .toArray(String[]::new));
        Stream.of(fields).forEach(field -> port("TARGETFIELD", instance, field));
        Xml written = new Xml("INSTANCE", "NAME=" + instance, "TRANSFORMATION_NAME=" + name, "TYPE=TARGET");
        xml.add(written, new Xml("TARGETLOADORDER", "ORDER=1", "TARGETINSTANCE=" + instance));
        return written;
    }

    public void output(String name, String... fields) {
        target(name, name, delimited(), fields);
    }

    public Xml add(String type, String name, String... ports) {
        Xml transformation = transformation(type, name, ports);
        xml.add(transformation, instance(name, type));
        return transformation;
    }

    /** Makes a session run it. The settings are the session's own. */
    Xml session(String... settings) {
        Xml session = new Xml("SESSION", "NAME=m", "MAPPINGNAME=" + xml.get("NAME"), "REUSABLE=YES").with(settings);
        objects.add(session);
        return session;
    }

    /** A session's reader or writer for an instance. */
    static Xml extension(String instance, String adapter, String... settings) {
        return new Xml("SESSIONEXTENSION", "SINSTANCENAME=" + instance, "SUBTYPE=" + adapter).with(settings);
    }

    /** The definition of a source or a target. */
    Xml definition(String name) {
        return objects.stream()
                .filter(each -> each.get("NAME").equals(name))
                .findFirst()
                .orElseThrow();
    }

    void variable(String name, String type, String... attributes) {
        xml.add(new Xml("MAPPINGVARIABLE", "NAME=$$" + name, "DATATYPE=" + type, "PRECISION=20", "ISPARAM=YES")
                .with(attributes));
    }

    static Xml instance(String name, String type) {
        return new Xml(
                "INSTANCE",
                "NAME=" + name,
                "TRANSFORMATION_NAME=" + name,
                "TYPE=TRANSFORMATION",
                "TRANSFORMATION_TYPE=" + type);
    }

    void link(String from, String instance, String port) {
        int dot = from.indexOf('.');
        xml.add(new Xml(
                "CONNECTOR",
                "FROMINSTANCE=" + from.substring(0, dot),
                "FROMFIELD=" + from.substring(dot + 1),
                "TOINSTANCE=" + instance,
                "TOFIELD=" + port));
    }

    Xml transformation(String type, String name, String... ports) {
        Xml transformation = new Xml("TRANSFORMATION", "NAME=" + name, "TYPE=" + type);
        for (String port : ports) {
            if (port.startsWith("@")) {
                transformation.with(port);
            } else {
                transformation.add(port("TRANSFORMFIELD", name, port));
            }
        }
        return transformation;
    }

    private Xml definition(String tag, String name, Xml layout, String... fields) {
        Xml definition = new Xml(tag, "NAME=" + name, "DATABASETYPE=" + (layout == null ? "ODBC" : "Flat File"));
        if (layout != null) {
            definition.add(layout);
        }
        Stream.of(fields).forEach(field -> definition.add(port(tag + "FIELD", name, field)));
        objects.add(definition);
        return definition;
    }

    private Xml port(String tag, String instance, String line) {
        String[] parts = line.split(" ~ ");
        Matcher port = PORT.matcher(parts[0]);
        assertThat(port.matches()).as(line).isTrue();
        String sign = Objects.requireNonNullElse(port.group(5), "");
        Xml field = new Xml(
                tag,
                "NAME=" + port.group(1),
                "DATATYPE=" + port.group(2),
                "PRECISION=" + Objects.requireNonNullElse(port.group(3), "29"),
                "SCALE=" + Objects.requireNonNullElse(port.group(4), "0"),
                "PORTTYPE=" + (sign.equals(":=") ? "LOCAL VARIABLE" : sign.equals("<") ? "INPUT/OUTPUT" : "OUTPUT"));
        if (sign.equals("<")) {
            link(port.group(6), instance, port.group(1));
        } else if (!sign.isEmpty()) {
            field.with("EXPRESSION=" + port.group(6));
        }
        return field.with(Arrays.copyOfRange(parts, 1, parts.length));
    }

    /** Runs the session once. */
    static Xml workflow(String... settings) {
        return new Xml("WORKFLOW", "NAME=wf_m")
                .with(settings)
                .add(
                        new Xml("TASKINSTANCE", "NAME=Start", "TASKTYPE=Start"),
                        new Xml("TASKINSTANCE", "NAME=m", "TASKNAME=m", "TASKTYPE=Session", "REUSABLE=YES"),
                        new Xml("WORKFLOWLINK", "FROMTASK=Start", "TOTASK=m"));
    }
}
