#!/usr/bin/env bash
# Classifies the samples of a matrix on a bioNMF server, or runs any other analysis. It needs
# only curl and POSIX tools.
#
#   classify.sh MATRIX OUT_DIR [option=value ...]
#   classify.sh status JOB
#   classify.sh table JOB [NAME]
#
# Options are those of Sample Classification, such as rankMax=4, or of the one that analysis=NAME
# picks. Files that they name are uploaded. An option for reading a matrix starts with "read.",
# such as read.decimal=comma. BIONMF_URL names the server, and
# BIONMF_TOKEN holds your token if it needs one.
# The exit status is 0 when done, 2 when the input was refused, and 1 otherwise.

set -euo pipefail
export LC_ALL=C # Text passes through as bytes, whatever the locale.

server=${BIONMF_URL:-http://127.0.0.1:8080}
server=${server%/}

main() {
  case ${1-} in
    -h | --help) sed -n '2,/^$/s/^# \{0,1\}//p' "$0" && return ;;
    status | table) [[ -e $1 || $# -lt 2 ]] || { "show_$1" "${@:2}"; return; } ;;
  esac
  [[ $# -ge 2 && -n $2 ]] || quit 2 'usage: classify.sh MATRIX OUT_DIR [option=value ...]'
  matrix=$1 out=$2
  shift 2
  parse_options "$@"
  [[ ! -e $out || -d $out && -z $(cd -- "$out" && find . ! -type d) ]] ||
    quit 2 "$out is not empty; name a new folder"

  describe_analysis
  upload matrices "$matrix"
  local fields="<matrixId>$id</matrixId>"
  write_options
  call launchAnalysis "$fields<$element>$options</$element>$own_fields"
  job=$(field result/jobId)
  note "job $job"
  wait_for_job
  # If the job failed, this call's fault says why.
  call getResults "<jobId>$job</jobId>"
  show_results
  save_files
  note "The results are in $out"
}

show_status() {
  call getStatus "<jobId>$(xml_escape "$1")</jobId>"
  printf '%s\t%s\n' "$(field result/state)" "$(field result/message)"
}

# Prints a table as its file has it, by default the main one.
show_table() {
  call getResults "<jobId>$(xml_escape "$1")</jobId>"
  local name=${2:-$(field result/mainTable)}
  request --fail "$server/jobs/$(url_escape "$1")/files/$(url_escape "$name")" ||
    quit 2 "the job has no table $name"
}

# Finds the model in a rank's folder, or in a whole result: that of basisRank, or the recommended one.
model_in() {
  local rank folder
  rank=$(printf '%s\n' "${settings[@]}" | sed -n 's/^basisRank=/k/p')
  for folder in "$1" "$1/${rank:-recommended}"; do
    [[ ! -f $folder/model.json ]] || { printf %s "$folder/model.json" && return; }
  done
  quit 2 "$1 has no model of a recommended rank; set basisRank to one of its ranks"
}

# Sets $analysis, $reading for the uploads, $own_fields for the launch, and $settings.
parse_options() {
  local setting name value form='^(read\.)?([a-zA-Z][a-zA-Z0-9_]*)=([^[:space:]].*)$'
  analysis=sample-classification reading='' own_fields='' settings=()
  for setting in "$@"; do
    [[ $setting =~ $form ]] || quit 2 "$setting is not of the form option=value"
    name=${BASH_REMATCH[2]} value=${BASH_REMATCH[3]}
    case $setting in
      read.*) reading+="&$name=$(url_escape "$value")" ;;
      analysis=*) analysis=$value ;;
      label=* | requestKey=* | email=*) own_fields+="<$name>$(xml_escape "$value")</$name>" ;;
      *) settings+=("$setting") ;;
    esac
  done
}

# Sets $element, and $types with a line of name=type for each option.
describe_analysis() {
  call listAnalyses ''
  reply=$(awk -F '\t' -v name="$analysis" '$1 == "analysis/name" { own = $2 == name } own' <<<"$reply")
  element=$(field analysis/element)
  [[ -n $element ]] || quit 2 "there is no analysis $analysis"
  types=$(paste -d = <(field option/name) <(field option/type))
}

# Sets $options, with an id in place of each path.
write_options() {
  local setting name
  options=
  for setting in ${settings[@]+"${settings[@]}"}; do
    name=${setting%%=*} id=${setting#*=}
    case $(sed -n "s/^$name=//p" <<<"$types") in
      matrices) upload matrices "$id" ;;
      model)
        [[ ! -d $id ]] || id=$(model_in "$id")
        upload files "$id"
        ;;
      file) upload files "$id" ;;
    esac
    options+="<$name>$(xml_escape "$id")</$name>"
  done
}

# Sets $id. A plain POST takes the file's bytes as they are, and answers in JSON.
upload() {
  local query an_id='^[0-9a-f]{8}(-[0-9a-f]+){4}(/|$)'
  id=$2
  [[ -e $2 || ! $2 =~ $an_id ]] || return 0
  [[ -r $2 && ! -d $2 ]] || quit 2 "cannot read $2"
  query="name=$(url_escape "${2##*/}")"
  [[ $1 == files ]] || query+=$reading
  post "/api/v1/$1?$query" application/octet-stream <"$2"
  id=$(json matrixId)$(json fileId)
  if [[ -z $id ]]; then
    case $(json code) in
      '') quit 1 "no usable reply from $server" ;;
      internal | notFound) quit 1 "$(json message)" ;;
      *) quit 2 "$(json message)" ;;
    esac
  fi
  [[ $1 == files ]] || note "read $(json rows) genes by $(json columns) samples"
  json warning | sed 's/^/warning: /' >&2
}

wait_for_job() {
  local line shown=
  while true; do
    call getStatus "<jobId>$job</jobId><wait>2</wait>"
    [[ $(field result/state) =~ ^(queued|running)$ ]] || break
    line="$(field result/progress | awk '{ printf "%3d%%", 100 * $1 }') $(field result/message)"
    [[ $line == "$shown" ]] || note "$line"
    shown=$line
  done
}

show_results() {
  field result/answer
  field result/reason
  field result/warning | sed 's/^/warning: /' >&2
  awk -F '\t' -v k="$(field result/recommendedRank)" '
    $1 == "rank/rank" { rank = $2 }
    rank != k { next }
    $1 == "sample/name" { name[++n] = $2; class[n] = "unassigned" }
    $1 == "sample/cluster" { class[n] = $2 }
    END {
      if (n) print "sample\tclass"
      else if (k) print "The samples are too many to list; see k" k "/clusters.tsv."
      for (i = 1; i <= n; i++) print name[i] "\t" class[i]
    }' <<<"$reply"
}

# One curl fetches them all, which is much quicker than one for each.
save_files() {
  local name transfers=''
  mkdir -p -- "$out"
  while IFS= read -r name; do
    case $name in /* | *..* | *\\*) quit 1 "refusing to write $name outside $out" ;; esac
    [[ $name != */* || -d $out/${name%/*} ]] || mkdir -p -- "$out/${name%/*}"
    add_transfer "files/$name" "$out/$name"
  done < <(field file/name)
  # A job with thousands of files lists only some of them.
  if [[ -n $(field result/unlistedFiles) ]]; then
    add_transfer results.zip "$out/results.zip"
    note 'Some files are only in results.zip'
  fi
  request --fail --fail-early --config - <<<"$transfers" || quit 1 "cannot save the results in $out"
}

# Adds to $transfers, in the form of curl's config file.
add_transfer() {
  local setting
  for setting in "url=$server/jobs/$job/$1" "output=$2"; do
    setting=${setting//\\/\\\\}
    setting=${setting//\"/\\\"}
    setting=${setting//$'\n'/\\n}
    transfers+="${setting%%=*} = \"${setting#*=}\""$'\n'
  done
}

# The token goes in a file, since other users can see a command line.
request() {
  curl --silent --show-error --globoff \
    --header @<(printf '%s\n' "Authorization:${BIONMF_TOKEN:+ Bearer $BIONMF_TOKEN}") "$@"
}

# Sends standard input, and sets $reply.
post() {
  reply=$(request --request POST --upload-file - \
    --header "Content-Type: $2" "$server$1") || quit 1 "no usable reply from $server"
}

# Calls an operation and sets $reply, or ends the program with the fault.
call() {
  post /soap 'text/xml; charset=utf-8' <<XML
<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/">
  <s:Body><$1 xmlns="urn:bionmf:v1">$2</$1></s:Body>
</s:Envelope>
XML
  reply=$(flatten <<<"$reply")
  case $(field soap:Fault/faultcode) in
    '') [[ $reply == *"$1Response/result"* ]] || quit 1 "no usable reply from $server" ;;
    *Client) quit 2 "$(field soap:Fault/faultstring)" ;;
    *) quit 1 "$(field soap:Fault/faultstring)" ;;
  esac
}

# Turns the server's XML into one line for each element: "parent/name", a tab, and its text.
flatten() {
  tr '\t\n<' '  \n' | awk -F '>' '
    NF < 2 || /^\?/ || $1 ~ /\/$/ { next }
    /^\// { depth--; next }
    { split($1, tag, " "); path[++depth] = tag[1]
      print path[depth - 1] "/" tag[1] "\t" substr($0, length($1) + 2) }' |
    sed "s/&lt;/</g; s/&gt;/>/g; s/&quot;/\"/g; s/&apos;/'/g; s/&#13;/ /g; s/&amp;/\\&/g"
}

# The text of each such element in the flattened reply.
field() { awk -F '\t' -v path="$1" '$1 == path { print $2 }' <<<"$reply"; }

# A key's number, string or strings in the JSON reply, one on a line.
json() {
  local rest=${reply#*\""$1"\":} item='^[[,]?("(([^"\]|\\.)*)"|([0-9]+))(.*)'
  while [[ $rest =~ $item ]]; do
    rest=${BASH_REMATCH[5]}
    [[ $rest != :* ]] || break # That was the next key.
    printf '%b\n' "${BASH_REMATCH[2]//\\\"/\"}${BASH_REMATCH[4]}"
  done
}

xml_escape() { sed 's/&/\&amp;/g; s/</\&lt;/g; s/>/\&gt;/g' <<<"$1"; }
url_escape() { printf %s "$1" | od -An -v -tx1 | tr -d ' \n' | sed 's/../%&/g'; }
note() { printf '%s\n' "$1" >&2; }

quit() {
  note "error: $2"
  exit "$1"
}

main "$@"
