package dev.pawl.connectors.xml;

import com.google.common.base.Strings;
import dev.pawl.spi.format.Layout;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.xml.XMLConstants;
import org.jspecify.annotations.Nullable;

/** Reads the paths of a layout, which are a small part of XPath. A fault is an IllegalArgumentException for users. */
final class XmlPaths {
    static final String DEFAULT_NAMESPACE = "xmlns";
    static final String NAME = "[\\p{L}_][\\p{L}\\p{Mn}\\p{Nd}_.-]*+";
    private static final Pattern STEP = Pattern.compile(
            "(@)?(?:(%1$s):)?(%1$s|\\*)(?:\\[(?:([1-9]\\d{0,8})|(@?%1$s) *= *(?:'([^']*)'|\"([^\"]*)\"))])?(?:/(?!$)|$)"
                    .formatted(NAME));

    /**
     * @param prefix as it was written, with its colon
     * @param namespace null for any
     * @param position among those of its name, from 1; 0 for any
     * @param test a child or attribute that must have the {@code value}
     */
    record Step(
            boolean attribute,
            String prefix,
            @Nullable String namespace,
            String name,
            int position,
            @Nullable Step test,
            String value) {
        static Step named(String name) {
            return new Step(name.startsWith("@"), "", null, name.replace("@", ""), 0, null, "");
        }

        boolean isNamed(String ownNamespace, String ownName) {
            return (name.equals(ownName) || name.equals("*")) && (namespace == null || namespace.equals(ownNamespace));
        }

        boolean isPlain() {
            return position == 0 && test == null;
        }
    }

    /** @param up how many elements above the row it starts */
    record ColumnPath(int up, List<Step> steps) {
        /** It gives a text that only this element of its file has. */
        boolean isIdentity() {
            return steps.equals(IDENTITY);
        }
    }

    private static final List<Step> IDENTITY = List.of(Step.named("@id()"));

    private final Map<String, String> namespaces;
    private final boolean written;
    private final boolean anyDepth;
    private final List<Step> rows;

    XmlPaths(Layout layout, boolean written) {
        this.namespaces = layout.get(Xml.NAMESPACES).orElse(Map.of());
        this.written = written;
        String path =
                layout.get(Xml.ROWS).orElse(written ? "/rows/row" : "/*/*").strip();
        anyDepth = !path.startsWith("/") || path.startsWith("//");
        rows = steps(path.replaceFirst("^//?", ""));
        if (rows.stream().anyMatch(step -> step.attribute() || !step.isPlain())
                || (written && (anyDepth || rows.size() < 2))) {
            throw new IllegalArgumentException(
                    "rows: " + path + " must name the elements from the root on, as /orders/order does");
        }
    }

    List<Step> rows() {
        return rows;
    }

    /** Whether the path of the rows may start below the root. */
    boolean anyDepth() {
        return anyDepth;
    }

    ColumnPath ofColumn(String given) {
        String path = given.strip().replaceFirst("(^|/)text\\(\\)$", "$1.").replaceFirst("^\\./|/\\.$", "");
        if (path.startsWith("/") && !anyDepth) {
            List<Step> steps = steps(path.substring(1));
            int shared = 0;
            while (shared < Math.min(steps.size(), rows.size())
                    && (steps.get(shared).equals(rows.get(shared))
                            || (shared == 0 && rows.get(0).name().equals("*")))) {
                shared++;
            }
            return checked(given, new ColumnPath(rows.size() - shared, steps.subList(shared, steps.size())));
        }
        if (path.startsWith("/")) {
            throw new IllegalArgumentException("the path " + given
                    + " starts at the root, and so rows must too; spell rows out, or start the path with ..");
        }
        int up = 0;
        for (; path.startsWith("../"); up++) {
            path = path.substring("../".length());
        }
        return checked(
                given,
                new ColumnPath(
                        up,
                        path.equals("id()") && !written
                                ? IDENTITY
                                : path.equals(".") && up == 0 ? List.of() : steps(path)));
    }

    private ColumnPath checked(String given, ColumnPath path) {
        if ((path.up() >= rows.size() && !anyDepth)
                || (path.up() > 0 && path.steps().isEmpty())) {
            throw new IllegalArgumentException("the path " + given + " leads to no value within the document's root");
        }
        if (!anyDepth
                && path.up() > 0
                && !path.steps().get(0).attribute()
                && path.steps()
                        .get(0)
                        .name()
                        .equals(rows.get(rows.size() - path.up()).name())
                && written) {
            throw new IllegalArgumentException("the path " + given + " leads into other rows");
        }
        return path;
    }

    private List<Step> steps(String path) {
        List<Step> steps = new ArrayList<>();
        Matcher step = STEP.matcher(path);
        do {
            if (!step.lookingAt()
                    || (!steps.isEmpty() && steps.get(steps.size() - 1).attribute())) {
                throw new IllegalArgumentException(
                        path + " is not a path that Pawl reads; those are like a/b, @id, ../a, a[2] and a[@type='x']");
            }
            steps.add(step(step));
            step.region(step.end(), path.length());
        } while (step.regionStart() < path.length());
        if (written
                && steps.stream()
                        .anyMatch(each -> each.name().equals("*")
                                || (each.test() != null && !each.test().attribute()))) {
            throw new IllegalArgumentException(path + " cannot be written; use names, and conditions on attributes");
        }
        return steps;
    }

    private Step step(Matcher step) {
        boolean attribute = step.group(1) != null;
        String prefix = step.group(2);
        String namespace = prefix == null
                ? (attribute ? null : namespaces.get(DEFAULT_NAMESPACE))
                : prefix.equals(XMLConstants.XML_NS_PREFIX) ? XMLConstants.XML_NS_URI : namespaces.get(prefix);
        if (prefix != null && namespace == null) {
            throw new IllegalArgumentException("give the prefix %s its URI, as in namespaces: {%1$s: \"urn:...\"}%s"
                    .formatted(prefix, written ? "" : ", or leave it out to mean any namespace"));
        }
        return new Step(
                attribute,
                prefix == null ? "" : prefix + ":",
                namespace,
                step.group(3),
                step.group(4) == null ? 0 : Integer.parseInt(step.group(4)),
                step.group(5) == null ? null : Step.named(step.group(5)),
                Objects.requireNonNullElse(step.group(6), Strings.nullToEmpty(step.group(7))));
    }
}
