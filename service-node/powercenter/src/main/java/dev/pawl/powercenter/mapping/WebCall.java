package dev.pawl.powercenter.mapping;

import com.google.common.collect.ImmutableMap;
import dev.pawl.definition.RowCall;
import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * An HTTP transformation, or a web service consumer whose request and reply are flat. An export does not say where in a
 * SOAP message each port stands, so its name is taken for the element's.
 */
record WebCall(StepWriter step) {
    private static final String PREFIX = "^(tns\\d*|n\\d+|ns\\d*)_";

    Map<String, RowSet.Cell> send() {
        MappingInstance node = step.node();
        boolean soap = !node.type().matches("(?i)HTTP.*");
        String method = soap
                ? "SIMPLE POST"
                : node.settings()
                        .like(".*HTTP.?Method.*")
                        .toUpperCase(Locale.ROOT)
                        .replace('_', ' ');
        if (!method.matches("GET|(SIMPLE )?(POST|PUT|PATCH|DELETE)")) {
            throw new Unconvertible("the export does not name its HTTP method");
        }
        Map<String, Scalar> arguments = request(method, soap);
        step.draft().affects(node, "sends a request for each row");
        step.draft()
                .context()
                .note("the request of " + node.name()
                        + " is made from its ports' names, and its connection's login is not in the export;"
                        + " compare it with one of PowerCenter's");
        Map<String, Scalar> answer = step.call(
                node.name(),
                arguments,
                "TRUE",
                YamlTree.map("http", method.replace("SIMPLE ", ""), "on-error", "keep"),
                ImmutableMap.of("response", PortType.TEXT, RowCall.ERROR, PortType.TEXT));
        step.convert().failures().raiseUnlessNull(Objects.requireNonNull(answer.get(RowCall.ERROR)));
        Map<String, Scalar> values = new HashMap<>();
        node.usedPorts()
                .forEach(port -> values.put(
                        port.name(),
                        MappingInstance.has(port, "INPUT")
                                ? step.port(port.name())
                                : step.keep(
                                        port.name(),
                                        step.convert()
                                                .to(
                                                        output(
                                                                port,
                                                                Objects.requireNonNull(answer.get("response")),
                                                                soap),
                                                        step.convert().port(port)))));
        return step.finish(values);
    }

    /** The columns that a calling step reads. */
    private Map<String, Scalar> request(String method, boolean soap) {
        MappingInstance node = step.node();
        Map<Boolean, List<Element>> ports = node.ports("INPUT").stream()
                .filter(port -> node.input(port).isPresent()
                        && !port.name().matches("(?i)URL|[XF]P?K_.*")
                        && !MappingInstance.has(port, "OUTPUT")
                        && !port.get("GROUP").matches("(?i).*pass.*"))
                .collect(Collectors.partitioningBy(port -> port.get("GROUP").matches("(?i).*header.*")));
        List<Element> inputs = ports.getOrDefault(false, List.of());
        Map<String, String> headers = new LinkedHashMap<>(Map.of(
                "Content-Type",
                Scalar.literal(
                        soap
                                ? "text/xml; charset=utf-8"
                                : method.startsWith("SIMPLE") ? "text/plain" : "application/x-www-form-urlencoded")));
        if (soap) {
            headers.put("SOAPAction", Scalar.literal('"' + node.settings().like(".*SOAP.?Action.*") + '"'));
        }
        ports.getOrDefault(true, List.of())
                .forEach(port -> headers.put(
                        Attributes.of(port).like(".*HTTP.?Name.*").isEmpty()
                                ? port.name().replace('_', '-')
                                : Attributes.of(port).like(".*HTTP.?Name.*"),
                        text(port)));
        String form = inputs.stream()
                .map(port -> Scalar.literal(port.name() + "=") + " || url_encode(coalesce(" + text(port) + ", ''))")
                .collect(Collectors.joining(", ", "concat_ws('&', ", ")"));
        Map<String, Scalar> arguments = new LinkedHashMap<>();
        arguments.put(
                "url",
                Scalar.of(
                        method.equals("GET") && !inputs.isEmpty()
                                ? "concat(%1$s, CASE WHEN contains(%1$s, '?') THEN '&' ELSE '?' END, %2$s)"
                                        .formatted(url(), form)
                                : url(),
                        PortType.TEXT));
        arguments.put(
                "headers",
                Scalar.of(
                        headers.entrySet().stream()
                                .map(each -> Scalar.literal(each.getKey()) + ", " + each.getValue())
                                .collect(Collectors.joining(", ", "CAST(json_object(", ") AS VARCHAR)")),
                        PortType.TEXT));
        if (!method.equals("GET") && (soap || !inputs.isEmpty())) {
            arguments.put(
                    "body",
                    Scalar.of(
                            soap ? envelope(inputs) : method.startsWith("SIMPLE") ? text(inputs.get(0)) : form,
                            PortType.TEXT));
        }
        return arguments;
    }

    private Scalar output(Element port, Scalar response, boolean soap) {
        if (port.get("GROUP").matches("(?i).*(header|fault).*") || port.name().matches("[XF]P?K_.*")) {
            throw new Unconvertible(
                    "its port " + port.name() + " takes a header, a fault or a repeating part of the reply");
        }
        if (!soap) {
            return response;
        }
        Scalar found = step.keep(
                port.name() + "_elements",
                Scalar.of(
                        "regexp_extract_all(%s, '<(?:[\\w.-]+:)?%s(?:\\s[^>]*)?(?:/>|>([^<]*)</)', 1)"
                                .formatted(response, port.name().replaceFirst(PREFIX, "")),
                        PortType.TEXT));
        step.convert()
                .failures()
                .abort(
                        "len(" + found + ") <> 1 OR contains(" + found + "[1], '&#')",
                        "the reply to " + step.node().name() + " has not exactly one plain element for " + port.name());
        return Scalar.call(PortType.TEXT, "pc_xml_text", "nullif(" + found + "[1], '')");
    }

    private String envelope(List<Element> inputs) {
        Attributes settings = step.node().settings();
        String operation = settings.like(".*Operation.?Name.*");
        if (operation.isEmpty()
                || inputs.stream().map(port -> port.get("GROUP")).distinct().count() > 1) {
            throw new Unconvertible("the export does not name its operation, or its request has repeating parts");
        }
        return Stream.of(
                        Stream.of(
                                Scalar.literal(
                                        "<s:Envelope xmlns:s=\"http://schemas.xmlsoap.org/soap/envelope/\"><s:Body>"),
                                Scalar.literal("<" + operation + " xmlns=\"" + settings.like(".*Namespace.*") + "\">")),
                        inputs.stream()
                                .map(port -> "'<%1$s>' || pc_xml(%2$s) || '</%1$s>'"
                                        .formatted(port.name().replaceFirst(PREFIX, ""), text(port))),
                        Stream.of(Scalar.literal("</" + operation + "></s:Body></s:Envelope>")))
                .flatMap(each -> each)
                .collect(Collectors.joining(", ", "concat(", ")"));
    }

    /** A port named URL overrides the setting. */
    private String url() {
        MappingInstance node = step.node();
        String written = node.settings().like(".*(Base|End.?Point).?URL.*|URL");
        Stream<String> port = node.ports("INPUT").stream()
                .filter(each ->
                        each.name().equalsIgnoreCase("URL") && node.input(each).isPresent())
                .map(this::text);
        DollarNames names = step.draft().context().names().within(node);
        List<String> all = Stream.concat(
                        port,
                        Stream.of(written)
                                .filter(each -> !each.isEmpty())
                                .map(each -> "concat('"
                                        + DollarNames.replace(
                                                each.replace("'", "''"),
                                                name -> "', " + names.value(name, false) + ", '")
                                        + "')"))
                .toList();
        if (all.isEmpty()) {
            throw new Unconvertible("its URL is in its connection, which exports do not hold");
        }
        return all.size() == 1 ? all.get(0) : "coalesce(" + String.join(", ", all) + ")";
    }

    private String text(Element port) {
        return step.convert().text(step.port(port.name())).operand();
    }
}
