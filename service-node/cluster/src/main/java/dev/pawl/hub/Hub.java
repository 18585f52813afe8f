package dev.pawl.hub;

import dev.pawl.api.Refusal;
import dev.pawl.client.NamedWorkflow;
import dev.pawl.client.PawlClient;
import dev.pawl.client.Unreachable;
import dev.pawl.v1.PingResponse;
import dev.pawl.v1.Reason;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers a SOAP request. Either address takes every operation. */
public record Hub(HubSettings settings) {
    public static final String PATH = "/wsh/services/BatchServices/";
    private static final Logger LOG = LoggerFactory.getLogger(Hub.class);
    private static final String SERVICE_NOTE = "service";

    public record Reply(int status, String xml) {}

    /** The service that is at this path, if one is. */
    public static Optional<String> serviceAt(String path) {
        return Stream.of("DataIntegration", "Metadata")
                .filter(name -> path.equals(PATH + name) || path.equals(PATH + name + "/"))
                .findFirst();
    }

    /** @param origin the scheme, host and port that the client used */
    public static String description(String service, String origin) {
        return new Wsdl(service).text(origin + PATH + service);
    }

    public static Reply busy(String why) {
        return fault("Server", "PAWL_UNAVAILABLE", why);
    }

    public Reply answer(InputStream body, String contentType, HubAccess access) {
        try {
            SoapElement envelope = SoapElement.read(body, contentType);
            SoapElement request = envelope.child("Body").children().stream()
                    .findFirst()
                    .orElseThrow(() -> new Refusal(
                            Reason.BAD_REQUEST, "the request is no SOAP envelope with an operation in its Body"));
            Protocol.Method method = Optional.ofNullable(Protocol.ALL.methods.get(request.name()))
                    .orElseThrow(() -> new HubFault(
                            "Client",
                            "PAWL_NOT_SUPPORTED",
                            "Pawl has no operation " + request.name() + "; it serves the batch services' only"));
            String session = method.name().equals("login")
                    ? logIn(request, access)
                    : envelope.child("Header").child("Context").text("SessionId");
            Object value = perform(method.name(), request, access, session);
            return new Reply(
                    200,
                    envelope(
                            session,
                            "<ns1:%1$sReturn xmlns:ns1=\"%2$s\">%3$s</ns1:%1$sReturn>"
                                    .formatted(
                                            method.element(),
                                            Protocol.NAMESPACE,
                                            SoapValue.xml(method.reply(), value))));
        } catch (HubFault e) {
            return fault(e.side, e.code, String.valueOf(e.getMessage()));
        } catch (HubAccess.NoSession e) {
            return fault("Server", "WSH_95064", String.valueOf(e.getMessage()));
        } catch (Refusal e) {
            return fault(
                    e.reason() == Reason.INTERNAL_FAULT ? "Server" : "Client", "PAWL_" + e.reason(), e.getMessage());
        } catch (NamedWorkflow.Ambiguous e) {
            return fault("Client", "PAWL_AMBIGUOUS", String.valueOf(e.getMessage()));
        } catch (Unreachable e) {
            return busy("Unable to establish connection with the Integration Service: " + e.getMessage());
        } catch (RuntimeException e) {
            LOG.error("A request to the hub failed", e);
            return fault("Server", "PAWL_INTERNAL_FAULT", "a fault in Pawl; the node's log has the details");
        }
    }

    private String logIn(SoapElement request, HubAccess access) {
        if (settings.repository()
                .filter(name -> !name.equalsIgnoreCase(request.text("RepositoryName")))
                .isPresent()) {
            throw new Refusal(
                    Reason.NOT_FOUND,
                    "there is no repository " + request.text("RepositoryName")
                            + "; the cluster's repository setting is "
                            + settings.repository().get());
        }
        return access.logIn(
                request.text("UserName")
                        + request.given("UserNameSpace")
                                .filter(name -> !name.equalsIgnoreCase("Native"))
                                .map("@"::concat)
                                .orElse(""),
                request.child("Password").raw());
    }

    private Object perform(String operation, SoapElement request, HubAccess access, String session) {
        if (operation.equals("login")) {
            return session;
        }
        if (operation.equals("getAllRepositories")) {
            return HubLists.named(
                    "RepositoryInfo", List.of(settings.repository().orElse("pawl")));
        }
        PawlClient client = access.client(session);
        client.whoAmI();
        PingResponse ping = client.ping();
        SoapElement info = operation.equals("getDIServerProperties") ? request : request.child("DIServiceInfo");
        String service = service(
                ping,
                info.given("ServiceName")
                        .or(() -> request.given("DIServerName"))
                        .or(() -> access.noted(session, SERVICE_NOTE)),
                info.given("DomainName").or(() -> request.given("DIServerDomain")));
        HubCall call = new HubCall(client, request, ping, service, settings);
        switch (operation) {
            case "logout" -> access.logOut(session);
            case "initializeDIServerConnection" -> access.note(session, SERVICE_NOTE, service);
            case "deinitializeDIServerConnection" -> access.note(session, SERVICE_NOTE, ping.getService());
            default -> {
                return operate(operation, call, new HubLogs(call, access, session));
            }
        }
        return new SoapValue();
    }

    private static Object operate(String operation, HubCall call, HubLogs logs) {
        HubSteering steering = new HubSteering(call);
        HubDetails details = new HubDetails(call);
        HubLists lists = new HubLists(call);
        return switch (operation) {
            case "getAllFolders" -> lists.folders();
            case "getAllWorkflows" -> lists.workflows();
            case "getAllTaskInstances" -> lists.tasks();
            case "getAllDIServers" -> HubLists.named("DIServerInfo", call.ping().getServicesList());
            case "pingDIServer" -> call.ping().getReady() ? "ALIVE" : "FAIL";
            case "getDIServerProperties" -> details.properties();
            case "startWorkflow", "startWorkflowEx" ->
                steering.start(call.request().text("TaskInstancePath"), "");
            case "startWorkflowFromTask" -> steering.start(call.task(), "");
            case "startTask" -> steering.start("", call.task());
            case "recoverWorkflow", "resumeWorkflow" -> steering.recover();
            case "stopWorkflow" -> steering.end("");
            case "stopTask" -> steering.end(call.task());
            case "waitTillWorkflowComplete" -> steering.await("");
            case "waitTillTaskComplete" -> steering.await(call.task());
            case "scheduleWorkflow", "unscheduleWorkflow" -> steering.schedule(operation.equals("scheduleWorkflow"));
            case "getWorkflowDetails" -> details.workflow();
            case "getWorkflowDetailsEx" -> details.workflowWithTasks();
            case "getTaskDetails" -> details.task();
            case "getTaskDetailsEx" -> details.taskWithWorkflow();
            case "monitorDIServer" -> details.monitor();
            case "getSessionStatistics" -> details.statistics();
            case "getSessionPerformanceData" -> details.performance();
            case "getWorkflowLog" -> logs.whole("");
            case "getSessionLog" -> logs.whole(call.task());
            case "startWorkflowLogFetch" -> logs.handle("");
            case "startSessionLogFetch" -> logs.handle(call.task());
            case "getNextLogSegment" -> logs.segment();
            default -> throw new IllegalStateException("nothing answers " + operation);
        };
    }

    /** A job that was meant for production must not run against the test cluster, nor the reverse. */
    private static String service(PingResponse ping, Optional<String> asked, Optional<String> domain) {
        return ping.getServicesList().stream()
                .filter(asked.orElse(ping.getService())::equalsIgnoreCase)
                .filter(found -> domain.orElse(ping.getDomain()).equalsIgnoreCase(ping.getDomain()))
                .findFirst()
                .orElseThrow(() -> new HubFault(
                        "Client",
                        "PAWL_NOT_FOUND",
                        ("Unable to establish connection with the Integration Service [%s] of the domain"
                                        + " [%s]: this cluster has %s in [%s].")
                                .formatted(
                                        asked.orElse(""),
                                        domain.orElse(""),
                                        ping.getServicesList(),
                                        ping.getDomain())));
    }

    private static Reply fault(String side, String code, String message) {
        return new Reply(500, envelope("", """
            <soapenv:Fault><faultcode>%s</faultcode><faultstring>%s</faultstring>
            <detail><ns1:WSHFaultDetails xmlns:ns1="%s">%s</ns1:WSHFaultDetails></detail></soapenv:Fault>\
            """.formatted(
                side,
                SoapValue.xml("string", message),
                Protocol.NAMESPACE,
                SoapValue.xml(
                        "FaultDetails", new SoapValue().with("ErrorCode", code).with("ExtendedDetails", message)))));
    }

    /** Clients match these prefixes, and the blanks before the body's element, letter for letter. */
    private static String envelope(String session, String body) {
        String header = session.isEmpty()
                ? ""
                : "<ns1:Context xmlns:ns1=\"%s\"><SessionId>%s</SessionId></ns1:Context>"
                        .formatted(Protocol.NAMESPACE, SoapValue.xml("string", session));
        return """
            <?xml version="1.0" encoding="UTF-8"?>
            <soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/" \
            xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
             <soapenv:Header>%s</soapenv:Header>
             <soapenv:Body>
              %s
             </soapenv:Body>
            </soapenv:Envelope>
            """.formatted(header, body);
    }
}
