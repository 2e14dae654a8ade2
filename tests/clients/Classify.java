import bionmf.*;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A job and a typed fault, through the classes that wsimport makes: Classify MATRIX OUT_DIR. */
public class Classify {
    public static void main(String[] arguments) throws Exception {
        var wsdl = URI.create(System.getenv("BIONMF_URL") + "/soap?wsdl").toURL();
        BioNmf service = new BioNmfService(wsdl).getBioNmfSoap();

        var upload = new UploadMatrix();
        upload.setData(Files.readAllBytes(Path.of(arguments[0])));
        var options = new SampleClassificationOptions();
        options.setRankMax(3);
        options.setRuns(10);
        options.setSeed(1L);
        options.setStop(SampleClassificationStop.CONNECTIVITY);
        var launch = new LaunchAnalysis();
        launch.setMatrixId(service.uploadMatrix(upload).getResult().getMatrixId());
        launch.setSampleClassification(options);
        String job = service.launchAnalysis(launch).getResult().getJobId();
        System.err.println("job " + job);

        var status = new GetStatus();
        status.setJobId(job);
        var busy = List.of("queued", "running");
        while (busy.contains(service.getStatus(status).getResult().getState())) {
            Thread.sleep(100);
        }

        var wanted = new GetResults();
        wanted.setJobId(job);
        Results results = service.getResults(wanted).getResult();
        for (Rank rank : results.getRank()) {
            if (rank.getRank() == results.getRecommendedRank()) {
                for (Sample sample : rank.getSample()) {
                    System.out.println(sample.getName() + "\t" + sample.getCluster());
                }
            }
        }
        for (ResultFile file : results.getFile()) {
            var request = new GetFile();
            request.setJobId(job);
            request.setName(file.getName());
            Path path = Path.of(arguments[1], file.getName());
            Files.createDirectories(path.getParent());
            Files.write(path, service.getFile(request).getResult().getData());
        }

        try {
            options.setRuns(0);
            service.launchAnalysis(launch);
        } catch (BioNmfFault fault) {
            ErrorDetail detail = fault.getFaultInfo();
            System.err.println(detail.getCode() + " in " + detail.getOption() + ": " + fault.getMessage());
        }
    }
}
