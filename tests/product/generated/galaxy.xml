<tool id="bionmf" name="bioNMF" version="@TOOL_VERSION@+galaxy0" profile="23.0" license="MIT">
  <!-- It is generated from tests/product/generated/galaxy.xml: REGENERATE=1 cargo test generated -->
  <description>finds classes, programs and signatures in a matrix</description>
  <macros>
    <token name="@TOOL_VERSION@">VERSION_OF_CRATE</token>
    <xml name="any_text">
      <!-- The command quotes every value, so none needs to be altered. -->
      <sanitizer sanitize="false"/>
    </xml>
  </macros>
  <requirements>
    <requirement type="package" version="@TOOL_VERSION@">bionmf-rs</requirement>
  </requirements>
  <version_command>bionmf --version</version_command>
  <command detect_errors="exit_code"><![CDATA[
#from shlex import quote
#set given = {}
#for part in [$analysis, $analysis.get('further', {}), $reading]
  #silent given.update([(name.replace('_', '-'), value) for name, value in part.items()])
#end for
bionmf run ${quote(str($analysis.kind))} ${quote(str($matrix))} --out result
--threads "\${GALAXY_SLOTS:-1}"
--matrix-name=${quote(str($matrix.element_identifier))}
#for flag in 'MATRIX_FLAGS'.split()
  #for further in filter(None, given.get(flag) or [])
    --${flag}=${quote(str(further))} --matrix-name=${quote(str(further.element_identifier))}
  #end for
#end for
#for flag in 'PLAIN_FLAGS'.split()
  #if str(given.get(flag)) not in ('', 'None')
    --${flag}=${quote(str(given[flag]))}
  #end if
#end for
&& mkdir kept
&& find result -maxdepth 2 -type f '(' -path 'result/recommended/*' -o ! -path 'result/*/*' -o -path 'result/pre*' ')' -exec cp -n '{}' kept ';'
&& tar -czf all.tar.gz result
  ]]></command>
  <inputs>
    <param name="matrix" type="data" format="data" label="Matrix" help="Genes are its rows and samples its columns. It may be text, a workbook, h5ad or a 10x file."/>
    <conditional name="analysis">
      <param name="kind" type="select" label="Analysis">
        <CHOICES/>
      </param>
      <FORMS/>
    </conditional>
    <READING/>
  </inputs>
  <outputs>
    <data name="report" format="html" from_work_dir="result/report.html" label="${tool.name} on ${on_string}: report"/>
    <data name="summary" format="json" from_work_dir="result/summary.json" label="${tool.name} on ${on_string}: summary"/>
    <data name="archive" format="tgz" from_work_dir="all.tar.gz" label="${tool.name} on ${on_string}: all files"/>
    <collection name="results" type="list" label="${tool.name} on ${on_string}: tables, figures and model">
      <discover_datasets pattern="(?P&lt;designation&gt;.+)\.tsv" format="tabular" directory="kept"/>
      <discover_datasets pattern="(?P&lt;designation&gt;.+\.png)" format="png" directory="kept"/>
      <discover_datasets pattern="(?P&lt;designation&gt;model)\.json" format="json" directory="kept"/>
      <discover_datasets pattern="(?P&lt;designation&gt;methods)\.txt" format="txt" directory="kept"/>
    </collection>
  </outputs>
  <tests>
    <test expect_num_outputs="4">
      <param name="matrix" value="cohort1.tsv"/>
      <conditional name="analysis">
        <param name="kind" value="sample-classification"/>
        <param name="classes" value="cohort1-patients.tsv"/>
        <section name="further">
          <param name="class_column" value="subtype"/>
        </section>
        <param name="rank_max" value="4"/>
      </conditional>
      <output name="summary">
        <assert_contents>
          <has_text text="fall into 3 classes"/>
          <has_text text="cohort1.tsv"/>
        </assert_contents>
      </output>
      <output_collection name="results" type="list">
        <element name="clusters">
          <assert_contents>
            <has_n_lines n="121"/>
            <has_text text="luminal"/>
          </assert_contents>
        </element>
      </output_collection>
    </test>
    <test expect_num_outputs="4">
      <param name="matrix" value="cohort1.tsv"/>
      <conditional name="analysis">
        <param name="kind" value="xmotif"/>
        <param name="classes" value="cohort1-patients.tsv"/>
        <section name="further">
          <param name="class_column" value="subtype"/>
        </section>
        <param name="predict" value="cohort2.tsv"/>
      </conditional>
      <section name="reading">
        <param name="drop_samples" value="P*1"/>
      </section>
      <output name="summary">
        <assert_contents>
          <has_text text="cohort2.tsv"/>
          <has_text text="&quot;columns&quot;: 108"/>
        </assert_contents>
      </output>
    </test>
  </tests>
  <help><![CDATA[
bioNMF finds structure in a gene-expression matrix. Choose the analysis by the question that you have. An option that you
leave empty takes its default.

Read the report first: it opens with the answer, and says how far to trust it. The collection has the tables and figures of the
recommended rank, and the archive has every file. To place new samples in a fit, give its **model** as the basis of Projection.
The **methods** are a paragraph for a paper, with its references.
  ]]></help>
  <citations>
    <citation type="doi">10.1073/pnas.0308531101</citation>
  </citations>
</tool>
