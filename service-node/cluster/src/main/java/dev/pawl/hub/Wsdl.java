package dev.pawl.hub;

import com.google.common.xml.XmlEscapers;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The description of one of the hub's two services. */
record Wsdl(String service) {
    String text(String address) {
        List<Protocol.Method> methods = Protocol.ALL.methods.values().stream()
                .filter(method -> isOwn(method.service()))
                .toList();
        Function<Function<Protocol.Method, String>, String> each =
                form -> methods.stream().map(form).collect(Collectors.joining());
        return """
    <?xml version="1.0" encoding="UTF-8"?>
    <wsdl:definitions targetNamespace="%1$s" xmlns:impl="%1$s"
        xmlns:wsdl="http://schemas.xmlsoap.org/wsdl/" xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"
        xmlns:xsd="http://www.w3.org/2001/XMLSchema">
    <wsdl:types>
    <xsd:schema targetNamespace="%1$s">
    <xsd:element name="Context" type="impl:SessionHeader"/>
    <xsd:element name="WSHFaultDetails" type="impl:FaultDetails"/>
    %3$s</xsd:schema>
    </wsdl:types>
    <wsdl:message name="ContextHeader"><wsdl:part name="Context" element="impl:Context"/></wsdl:message>
    <wsdl:message name="Fault">
      <wsdl:part name="WSHFaultDetails" element="impl:WSHFaultDetails"/>
    </wsdl:message>
    %4$s<wsdl:portType name="%2$sInterface">
    %5$s</wsdl:portType>
    <wsdl:binding name="%2$sServiceSoapBinding" type="impl:%2$sInterface">
    <soap:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>
    %6$s</wsdl:binding>
    <wsdl:service name="%2$sService">
      <wsdl:port name="%2$s" binding="impl:%2$sServiceSoapBinding">
        <soap:address location="%7$s"/>
      </wsdl:port>
    </wsdl:service>
    </wsdl:definitions>
    """.formatted(
                        Protocol.NAMESPACE,
                        service,
                        Protocol.ALL.types.values().stream()
                                        .filter(type -> isOwn(type.service()))
                                        .map(Wsdl::type)
                                        .collect(Collectors.joining())
                                + each.apply(Wsdl::elements),
                        each.apply(Wsdl::messages),
                        each.apply(Wsdl::operation),
                        each.apply(Wsdl::binding),
                        XmlEscapers.xmlAttributeEscaper().escape(address));
    }

    private boolean isOwn(String owner) {
        return owner.isEmpty() || owner.equals(service);
    }

    private static String named(String type) {
        return (Protocol.ALL.types.containsKey(type) ? "impl:" : "xsd:") + type;
    }

    private static String type(Protocol.Type type) {
        if (!type.words().isEmpty()) {
            return type.words().stream()
                    .map("  <xsd:enumeration value=\"%s\"/>\n"::formatted)
                    .collect(Collectors.joining(
                            "",
                            "<xsd:simpleType name=\"" + type.name() + "\"><xsd:restriction base=\"xsd:string\">\n",
                            "</xsd:restriction></xsd:simpleType>\n"));
        }

        return type.members().stream()
                .map(member -> "  <xsd:element name=\"%s\" type=\"%s\"%s/>\n"
                        .formatted(
                                member.name(),
                                named(member.type()),
                                member.repeats()
                                        ? " minOccurs=\"0\" maxOccurs=\"unbounded\""
                                        : member.nillable() ? " nillable=\"true\"" : ""))
                .collect(Collectors.joining(
                        "",
                        "<xsd:complexType name=\"" + type.name() + "\"><xsd:sequence>\n",
                        "</xsd:sequence></xsd:complexType>\n"));
    }

    private static String elements(Protocol.Method method) {
        return """
    <xsd:element name="%1$s" type="%2$s"/>
    <xsd:element name="%1$sReturn" type="%3$s"/>
    """.formatted(method.element(), named(method.request()), named(method.reply()));
    }

    private static String messages(Protocol.Method method) {
        return """
    <wsdl:message name="%1$sRequest"><wsdl:part name="param" element="impl:%1$s"/></wsdl:message>
    <wsdl:message name="%1$sResponse"><wsdl:part name="param" element="impl:%1$sReturn"/></wsdl:message>
    """.formatted(method.element());
    }

    private static String operation(Protocol.Method method) {
        return """
    <wsdl:operation name="%s">
      <wsdl:input message="impl:%2$sRequest"/>
      <wsdl:output message="impl:%2$sResponse"/>
      <wsdl:fault name="fault" message="impl:Fault"/>
    </wsdl:operation>
    """.formatted(method.name(), method.element());
    }

    private static String binding(Protocol.Method method) {
        String header = "<soap:header message=\"impl:ContextHeader\" part=\"Context\" use=\"literal\"/>";
        return """
    <wsdl:operation name="%s">
      <soap:operation soapAction=""/>
      <wsdl:input>%s<soap:body use="literal"/></wsdl:input>
      <wsdl:output>%s<soap:body use="literal"/></wsdl:output>
      <wsdl:fault name="fault"><soap:fault name="fault" use="literal"/></wsdl:fault>
    </wsdl:operation>
    """.formatted(
                        method.name(),
                        method.name().matches("login|getAllRepositories") ? "" : header,
                        method.name().equals("login") ? header : "");
    }
}
